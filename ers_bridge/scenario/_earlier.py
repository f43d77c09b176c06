"""Gives a scenario the defaults of the release 2be77c2, so that it gives that release's results."""

from __future__ import annotations

from ..its import EARLIER_KEYS
from ..radio import DEFAULT_RADIO, radio_rows
from ..recording import SOURCE_DEFAULTS
from ._document import Document

_PRESETS = {"80211p": "sepulcre2022", "ltev2x": "gonzalez2019"}
_CHANNEL = {"shadowing_distance_m": 0.0, "height_from_z": False}
# That release wrote all of these into each scenario that it stored.
_WRITTEN = {"timestep", "seed", "max_events_at_once", "equipped", "record", "event_log", "measure"}


def was_stored_earlier(document: Document) -> bool:
    """People write `version: 1` too, but not every key."""
    radio = document.get("radio")
    has_radio = isinstance(radio, dict) and {"model", "stack_delay_s"} <= radio.keys()
    return document.get("version") == 1 and document.keys() >= _WRITTEN and has_radio


def give_earlier_defaults(document: Document) -> None:
    """What is malformed is left to the check of the scenario."""
    if isinstance(its := document.setdefault("its", {}), dict):
        its.update(EARLIER_KEYS | its)
    sources = document.get("sources")
    for source in sources if isinstance(sources, list) else ():
        if isinstance(source, dict):
            source.update(SOURCE_DEFAULTS | source)
    radio = document.setdefault("radio", {})
    if not isinstance(radio, dict) or "preset" in radio:
        return
    model = str(radio.get("model", DEFAULT_RADIO))
    if model in _PRESETS:
        radio["preset"] = _PRESETS[model]
    else:
        rows = radio_rows()
        radio.update({key: old for key, old in _CHANNEL.items() if model in rows[key]} | radio)
