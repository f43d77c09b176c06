import json

import numpy as np
import pytest

from ers_bridge.cli import main
from ers_bridge.core import BridgeError, Settings, _json, dump_json, load_json, settings_in


@pytest.mark.parametrize(
    ("name", "given", "taken"),
    [
        ("timestep", "1/4", 0.25),
        ("timestep", 2, 2.0),
        ("topics", "/a", ["/a"]),
        ("topics", [""], []),
        ("seed", None, 0),
    ],
)
def test_a_value_is_read_as_people_write_it(name, given, taken):
    assert getattr(Settings(**{name: given}), name) == taken


@pytest.mark.parametrize(
    ("name", "given", "reason"),
    [
        ("timestep", 0, "from 1e-06 to 3600 seconds"),
        ("timestep", "1/0", "a number"),
        ("timestep", float("nan"), "a number, not nan"),
        ("port", True, "an integer"),
        ("time_mode", "fast", "one of latest, follow, lockstep"),
    ],
)
def test_a_bad_value_is_refused_with_the_reason(name, given, reason):
    with pytest.raises(BridgeError, match=f"{name} must be {reason}"):
        Settings(**{name: given})


def test_the_flags_come_from_the_table():
    flags = [flag.opts[0] for flag in main.get_command(None, "replay").params[1:]]
    assert flags == [row.option for row in settings_in("source", "run", "server")]
    assert "--stale-timeout" in flags


def test_json_is_the_same_without_orjson(monkeypatch):
    hashed = [2**62, 'a"\\\n\x00\x7f車\u2028', [("x", None)], True]
    other = {
        "nan": float("nan"),
        "bytes": b"\xff",
        "array": np.array([0.1, 2]),
        "small": np.float32(4.7),
    }
    expected = dump_json(hashed), json.loads(dump_json(other))
    monkeypatch.setattr(_json, "orjson", None)
    assert (dump_json(hashed), json.loads(dump_json(other))) == expected
    for bad in (b"NaN", b'"\\ud800"', b"\xff", b"[" * 100_000):
        with pytest.raises(ValueError):
            load_json(bad)
