"""Only a run that has succeeded warns that its capture is empty."""

import pytest

from ers_bridge import study
from ers_bridge.core import BridgeError
from ers_bridge.vehicles import Behaviour


class Failing(Behaviour):
    def on_move(self, pose):
        raise BridgeError("scenario", "as it was told")


@pytest.mark.slow
def test_a_failed_run_does_not_warn_of_its_capture(tmp_path, caplog):
    (tmp_path / "road.csv").write_text("time,id,x,y\n0,a,0,0\n0.2,a,1,0\n")
    scenario = {"sources": [str(tmp_path / "road.csv")], "pcap": True}
    with pytest.raises(BridgeError, match="as it was told"):
        study.run(scenario | {"behaviours": {"own": {"use": Failing}}}, tmp_path / "failed")
    assert "the capture is empty" not in caplog.text
    warnings = study.run(scenario, tmp_path / "good").summary["warnings"]
    assert any("the capture is empty" in text for text in warnings)
