"""A run's summary and settings in words, for the terminal and the page."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ..radio import REFUSALS

Lines = list[tuple[str, str]]

_RADIO_NAMES = {"80211p": "802.11p", "ideal": "An ideal radio", "veins": "Veins' 802.11p"}
_INET_NAMES = {"ocb": "802.11p", "aodv": "Wi-Fi with AODV", "ap": "Wi-Fi through access points"}


def summary_lines(summary: Mapping[str, Any]) -> Lines:
    packets = summary["packets"]
    vehicles = f"{summary['vehicles']:,} in {summary['duration_s']:g} s"
    if packets["offered"]:
        vehicles += f", {summary['equipped_vehicles']:,} of them with a radio"
    lines = [("vehicles", vehicles)]
    if packets["offered"]:
        sent = f"{packets['sent']:,} of {packets['offered']:,} sent"
        lines.append(("packets", f"{sent}, {packets['delivered']:,} receptions"))
    if summary["pdr"] is not None:
        within = f"of {summary['pairs']:,} pairs within {summary['max_m']:g} m"
        lines.append(("delivery", f"{summary['pdr']:.1%} {within}"))
    for name in ("latency", "age"):
        if (mean := summary[f"{name}_mean_s"]) is not None:
            most = summary[f"{name}_p95_s"]
            lines.append((name, f"mean {mean * 1e3:.4g} ms, 95% at most {most * 1e3:.4g} ms"))
    if summary["busy_ratio"] is not None:
        lines.append(("busy ratio", f"{summary['busy_ratio']:.1%}"))
    if (known := summary.get("awareness")) is not None:
        lines.append(("awareness", f"{known:.1%} of the vehicles within {summary['max_m']:g} m"))
    if (delay_s := summary.get("denm_delay_mean_s")) is not None:
        reach = f"{summary['denm_share']:.1%} reached, after {delay_s * 1e3:.4g} ms on average"
        lines.append(("DENMs", reach))
    for way in ("uplink", "downlink"):
        if (mean := summary.get(f"{way}_latency_mean_s")) is not None:
            lines.append((way, f"mean {mean * 1e3:.4g} ms, {summary[f'{way}_mbps']:.4g} Mbit/s"))
    if "handovers" in summary:
        lines.append(("handovers", f"{summary['handovers']:,}"))
    return [*lines, ("fingerprint", summary["fingerprint"])]


def packet_lines(packets: Mapping[str, Any]) -> Lines:
    rows = [
        ("Offered by the vehicles", packets["offered"]),
        *(
            (f"Not sent: {REFUSALS.get(reason, reason)}", count)
            for reason, count in sorted(packets["refused"].items())
        ),
        ("Sent", packets["sent"]),
        ("Delivered to at least one receiver", packets["sent"] - packets["unheard"]),
        ("Sent, and heard by nobody", packets["unheard"]),
        ("Receptions", packets["delivered"]),
    ]
    return [(label, f"{count:,}") for label, count in rows]


def radio_title(radio: Mapping[str, Any]) -> str:
    name = _RADIO_NAMES.get(radio["model"], radio["model"])
    if "mode" in radio:
        name = f"INET's {_INET_NAMES[radio['mode']]}"
    if "command" in radio:
        return f"The simulator {Path(radio['command'][0]).name}"
    if "resource_blocks" in radio:
        blocks = radio["resource_blocks"]
        return f"Simu5G at {radio['frequency_ghz']:g} GHz, with {blocks} resource blocks"
    if "subchannels" in radio:
        return f"LTE-V2X at {radio['power_dbm']:g} dBm, with {radio['subchannels']} subchannels"
    if "range_m" in radio:
        return f"{name} with a range of {radio['range_m']:g} m"
    return f"{name} at {radio['power_dbm']:g} dBm and {radio['rate_mbps']:g} Mbit/s"


def setting_lines(document: Mapping[str, Any], prefix: str = "") -> Lines:
    """Return a row for each key of a scenario, by the dotted path that --set takes."""
    lines: Lines = []
    for key, value in document.items():
        # The page is for other people, so it names files without their folders.
        if key == "sources" and not prefix:
            value = {n: one | {"path": Path(one["path"]).name} for n, one in enumerate(value)}
        if f"{prefix}{key}" in ("radio.buildings", "its.asn1"):
            value = Path(value).name
        if key in ("ned_path", "libraries", "command") and prefix == "radio.":
            value = [Path(one).name for one in value]
        if isinstance(value, Mapping):
            lines += setting_lines(value, f"{prefix}{key}.")
        elif prefix or key not in ("version", "python_path", "record", "event_log"):
            text = ", ".join(map(_text, value)) if isinstance(value, list) else _text(value)
            lines.append((f"{prefix}{key}", text[:2000] or "none"))
    return lines


def _text(value: Any) -> str:
    if isinstance(value, Mapping):
        return "(" + ", ".join(f"{key} {_text(one)}" for key, one in value.items()) + ")"
    if isinstance(value, bool):
        return str(value).lower()
    return f"{value:.12g}" if isinstance(value, float) else str(value)
