"""The world, the run loop and the fingerprint."""

from ._blame import describe_hook as describe_hook
from ._ending import (
    CLIENT_LEFT as CLIENT_LEFT,
    COMPLETE as COMPLETE,
    CUT_OFF as CUT_OFF,
    INTERRUPTED as INTERRUPTED,
    Ending as Ending,
)
from ._events import EventRecord as EventRecord, Receive as Receive
from ._fingerprint import (
    Fingerprint as Fingerprint,
    own_events as own_events,
    packet_facts as packet_facts,
)
from ._fleet import Fleet as Fleet, Role as Role
from ._mobility import (
    ENDLESS_NS as ENDLESS_NS,
    Finish as Finish,
    Mobility as Mobility,
    RadioState as RadioState,
    StepInput as StepInput,
    Waiting as Waiting,
)
from ._observer import Observer as Observer, Step as Step
from ._run import Run as Run, Setup as Setup
