"""What a run leaves on disk, and how it is repeated: recordings, golden files, the event log."""

from ._format import RECEPTIONS as RECEPTIONS, RECORDS as RECORDS, TRAFFIC as TRAFFIC
from ._observers import file_observers as file_observers
from ._progress import Progress as Progress
from ._recording import (
    RecordedStep as RecordedStep,
    RecordedTraffic as RecordedTraffic,
    Recording as Recording,
    is_recording as is_recording,
)
from ._replay import Replay as Replay, open_replay as open_replay
from ._running import running as running
from ._stepped_traffic import SteppedTraffic as SteppedTraffic
from ._verify import source_defaults as source_defaults, verify as verify
from .earlier import SOURCE_DEFAULTS as SOURCE_DEFAULTS
