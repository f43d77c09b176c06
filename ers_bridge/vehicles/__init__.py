"""Vehicles as submodels of an ERS model, and the behaviours that run inside them."""

from ..core import Pose
from ..radio import Reception
from ._awareness import AwarenessBeacon, Neighbour, NeighbourTable, triggers_cam as triggers_cam
from ._behaviour import Behaviour, load_behaviour as load_behaviour
from ._blame import describe_hook as describe_hook
from ._ending import (
    CLIENT_LEFT as CLIENT_LEFT,
    COMPLETE as COMPLETE,
    CUT_OFF as CUT_OFF,
    INTERRUPTED as INTERRUPTED,
    Ending as Ending,
)
from ._exact import ENDLESS_NS as ENDLESS_NS, ExactRun as ExactRun
from ._feed import (
    Feed as Feed,
    Finish as Finish,
    PacedFeed as PacedFeed,
    RadioState as RadioState,
    StepInput as StepInput,
    Waiting as Waiting,
)
from ._fleet import Fleet as Fleet, Role as Role
from ._periodic import PeriodicBeacon
from ._run import Observer as Observer, Run as Run, Setup as Setup, Step as Step
from ._stepped import SteppedRun as SteppedRun
from ._vehicle import Receive as Receive, Vehicle as Vehicle
from ._warning import HazardWarning
from ._world import EventRecord as EventRecord, Record as Record, World as World

__all__ = [
    "AwarenessBeacon",
    "Behaviour",
    "HazardWarning",
    "Neighbour",
    "NeighbourTable",
    "PeriodicBeacon",
    "Pose",
    "Reception",
]
