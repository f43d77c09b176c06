"""A run's summary and settings in words, for the terminal and the page."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ..core import map_texts
from ..radio import REFUSALS, radio_of, radio_rows

Lines = list[tuple[str, str]]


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
    return radio_of(radio).title


def setting_lines(document: Mapping[str, Any], prefix: str = "") -> Lines:
    """Return a row for each key of a scenario, by the dotted path that --set takes."""
    lines: Lines = []
    for key, value in document.items():
        # The page is for other people, so it names files without their folders.
        if key == "sources" and not prefix:
            value = dict(enumerate(value))
        if _is_path(prefix, key):
            value = map_texts(value, lambda path: Path(path).name)
        if isinstance(value, Mapping):
            lines += setting_lines(value, f"{prefix}{key}.")
        elif prefix or key not in ("version", "python_path", "record", "event_log"):
            text = ", ".join(map(_text, value)) if isinstance(value, list) else _text(value)
            lines.append((f"{prefix}{key}", text[:2000] or "none"))
    return lines


def _is_path(prefix: str, key: str) -> bool:
    if prefix == "radio.":
        return any(row.is_path for row in radio_rows().get(key, {}).values())
    return (prefix.partition(".")[0], key) in (("sources", "path"), ("its", "asn1"))


def _text(value: Any) -> str:
    if isinstance(value, Mapping):
        return "(" + ", ".join(f"{key} {_text(item)}" for key, item in value.items()) + ")"
    if isinstance(value, bool):
        return str(value).lower()
    return f"{value:.12g}" if isinstance(value, float) else str(value)
