"""The table `losses` on the wire. It needs no OMNeT++."""

import base64
import struct

import pytest

from ers_bridge.core import BridgeError
from ers_bridge.protocol._turns import read_frame, read_outcomes, read_timing


def test_a_client_may_tell_its_losses():
    table = base64.b64encode(struct.pack("<qii", 7, 2, 3)).decode()
    assert read_outcomes({"losses": table}).losses.tolist() == [(7, 2, 3)]
    assert read_timing({"tells_losses": True}, 0.1).tells_losses
    assert not read_timing({}, 0.1).tells_losses
    with pytest.raises(BridgeError, match="losses must be base64 of rows of 16 bytes"):
        read_outcomes({"losses": "AAAA"})


@pytest.mark.parametrize("wrong", [{"sender": None}, {"power_dbm": 1e9}, {"others": [[1, 2]]}])
def test_a_frame_that_cannot_be_is_refused(wrong):
    with pytest.raises(BridgeError, match="a FRAME needs"):
        read_frame({"frame": 1, "sender": 0, "power_dbm": 23} | wrong)
