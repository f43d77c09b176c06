"""The presets, and the scenarios that the earlier release stored."""

import pytest

from ers_bridge import study
from ers_bridge.core import BridgeError
from ers_bridge.radio import radio_of
from ers_bridge.scenario import load_scenario
from support.scenarios import standing

TABLES = ("delivery", "age", "latency", "busy")
ROAD = {
    "fixed": standing(mast=(300, 20, 6), **{f"v{n}": 15 * n for n in range(50)}),
    "duration_s": 1,
    "behaviours": {"beacon": {"with": {"rate_hz": 20}}},
    "measure": {"after_s": 0},
}
# What 2be77c2 wrote into every scenario that it stored.
WRITTEN = {"version": 1, "timestep": 0.1, "seed": 0, "max_events_at_once": 1000000}
WRITTEN |= {"equipped": 1.0, "record": False, "event_log": False, "pcap": False}


def radio_in(changes=None, **keys):
    return load_scenario(ROAD | keys, changes).radio


@pytest.mark.parametrize(
    ("preset", "received", "busy_ratio"),
    [("sepulcre2022", 28526, 0.207651138), ("gonzalez2019", 39080, 0.202803922)],
)
def test_a_preset_gives_the_figures_of_the_earlier_release(tmp_path, preset, received, busy_ratio):
    """The figures are from running 2be77c2. The stored scenario repeats them."""
    first = study.run(ROAD | {"radio": {"preset": preset}}, tmp_path / "first")
    assert first.delivery["received"].sum() == received
    assert first.summary["busy_ratio"] == pytest.approx(busy_ratio, abs=1e-8)
    study.run(tmp_path / "first/scenario.yaml", tmp_path / "again")
    for name in TABLES:
        then, now = (tmp_path / folder / f"{name}.csv" for folder in ("first", "again"))
        assert now.read_bytes() == then.read_bytes()


def test_a_preset_chooses_its_radio_and_given_keys_win():
    radio = radio_in(radio={"preset": "gonzalez2019", "shadowing_distance_m": 25})
    assert radio.model == "ltev2x"
    assert (radio.shadowing_distance_m, radio.environment_height_m) == (25, 0)


def test_a_preset_that_a_stored_scenario_overrides_whole_draws_a_warning(caplog):
    radio_in({"radio.preset": "sepulcre2022"}, radio={"capture": "always"})
    assert not caplog.text
    radio_in({"radio.preset": "sepulcre2022"}, radio=load_scenario(ROAD).document()["radio"])
    assert "radio.preset has no effect" in caplog.text


def test_a_preset_with_another_path_loss_is_no_mistake():
    assert radio_in(radio={"preset": "gonzalez2019", "path_loss": "free_space"}).model == "ltev2x"


def test_with_no_preset_both_radios_are_on_one_channel():
    wifi, sidelink = (radio_of({"model": model}).keys_in_use() for model in ("80211p", "ltev2x"))
    differing = {key for key in wifi.keys() & sidelink.keys() if wifi[key] != sidelink[key]}
    assert differing == {"model", "sensing_dbm", "frequency_ghz"}


@pytest.mark.parametrize(
    ("radio", "message"),
    [
        ({"model": "ltev2x", "preset": "sepulcre2022"}, "is for the radio 80211p, not ltev2x"),
        ({"model": "ideal", "preset": "gonzalez2019"}, "is for the radio ltev2x, not ideal"),
        ({"preset": "sepulcre"}, "radio.preset must be one of .* did you mean sepulcre2022"),
        ({"preset": "gonzalez2019", "rate_mbps": 6}, "the radio ltev2x cannot honour it"),
    ],
)
def test_a_preset_that_does_not_fit_is_named(radio, message):
    with pytest.raises(BridgeError, match=message):
        radio_in(radio=radio)


@pytest.mark.parametrize(
    ("model", "preset"), [("80211p", "sepulcre2022"), ("ltev2x", "gonzalez2019"), ("ideal", "")]
)
def test_only_a_scenario_that_the_earlier_release_stored_gets_its_defaults(model, preset):
    radio = {"model": model, "stack_delay_s": 0.001}
    assert radio_in(radio=radio, **WRITTEN).preset == preset
    assert radio_in(radio=radio, version=1, seed=3, timestep=0.1).preset == ""
    assert radio_in(radio=radio, **WRITTEN | {"version": 2}).preset == ""
