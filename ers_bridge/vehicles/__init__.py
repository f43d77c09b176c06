"""Vehicles as submodels of an ERS model, and the behaviours that run inside them."""

from ..core import Pose
from ..radio import Reception
from ._awareness import AwarenessBeacon, Neighbour, NeighbourTable
from ._behaviour import Behaviour
from ._blame import describe_hook as describe_hook
from ._ending import (
    CLIENT_LEFT as CLIENT_LEFT,
    COMPLETE as COMPLETE,
    CUT_OFF as CUT_OFF,
    INTERRUPTED as INTERRUPTED,
    Ending as Ending,
)
from ._feed import Feed as Feed, StepInput as StepInput, Waiting as Waiting
from ._run import Observer as Observer, Run as Run, Setup as Setup, Step as Step
from ._vehicle import Receive as Receive
from ._world import EventRecord as EventRecord

__all__ = ["AwarenessBeacon", "Behaviour", "Neighbour", "NeighbourTable", "Pose", "Reception"]
