"""A file's vehicles sorted by time, and each client's way through them."""

from ._overlap import Extent as Extent, first_place as first_place, warn_if_apart as warn_if_apart
from ._source import Contents as Contents, Packets as Packets, Source as Source
from ._store import SampleStore as SampleStore
from ._summary import SourceSummary as SourceSummary
from ._timeline import (
    Timeline as Timeline,
    completed as completed,
    read_entry as read_entry,
    snapshot_timeline as snapshot_timeline,
    store_snapshots as store_snapshots,
)
from ._trajectories import (
    Sample as Sample,
    Trajectories as Trajectories,
    last_of_each_stamp as last_of_each_stamp,
)
