"""What a run leaves on disk, and how it is repeated: recordings, golden files, the event log."""

from ._observers import file_observers as file_observers
from ._progress import Progress as Progress
from ._recording import (
    STEPS as STEPS,
    RecordedStep as RecordedStep,
    Recording as Recording,
    is_recording as is_recording,
    read_json as read_json,
)
from ._replay import Replay as Replay, open_replay as open_replay
from ._running import running as running
from ._verify import verify as verify
