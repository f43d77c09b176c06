import numpy as np

from ers_bridge.bags import PACKET_TYPE
from ers_bridge.cli import main
from ers_bridge.sources.formats import open_source
from support.sources import make, odometry, write_bag


def test_convert_keeps_the_packets(tmp_path):
    fields = {"sender": "a", "channel": "c", "payload": np.frombuffer(b"hello", np.uint8)}
    topics = {
        "/a": [odometry(t, (t,)) for t in (1, 2, 3)],
        "/sent": [make(PACKET_TYPE, fields | {"stamp.sec": t}) for t in (1, 2)],
    }
    bag, out = write_bag(tmp_path / "bag", topics), tmp_path / "out"
    main(["convert", str(bag), str(out)], standalone_mode=False)
    before, after = (list(open_source(path).contents.packets()) for path in (bag, out))
    assert after == before and [packet.payload for packet in after] == [b"hello"] * 2
