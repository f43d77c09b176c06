"""Vehicles as submodels of an ERS model, and the behaviours that run inside them."""

from ..core import Pose
from ..radio import Reception
from ._awareness import AwarenessBeacon, Neighbour, NeighbourTable
from ._behaviour import Behaviour
from ._feed import Feed as Feed, StepInput as StepInput, Waiting as Waiting
from ._run import Observer as Observer, Run as Run, Setup as Setup, Step as Step
from ._world import EventRecord as EventRecord

__all__ = ["AwarenessBeacon", "Behaviour", "Neighbour", "NeighbourTable", "Pose", "Reception"]
