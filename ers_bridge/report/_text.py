"""The page's words and tables, as HTML. All that comes from a recording is escaped here."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from html import escape

import numpy as np

from ..core import Floats
from ._charts import MOST_POINTS
from ._data import ReportData
from ._delivery import Curve, Delivery
from ._frames import MOST_LINKS, MOST_VEHICLES

DEFINITION = (
    "The delivery ratio at a distance is the receptions, divided by the vehicles with a radio"
    " at that distance from the sender when the packet went on air. A broadcast counts every other"
    " vehicle, and a unicast only its receiver. Distances are in three dimensions, between the"
    " poses of the last step at or before that moment. Packets reported unsent, or that may still"
    " have been under way at the end, are left out. Receivers with no pose, such as roadside units,"
    " are counted apart."
)
LATENCY = (
    "Radio latency runs from the moment a packet is handed to the sender's radio to its first"
    " arrival at a receiver. Stepping delay runs from its making to that hand-over: it comes from"
    " coupling two simulators, and a real radio would not have it."
)

_FATES = {
    "counted": "In the delivery ratio",
    "unsent": "Reported unsent",
    "under_way": "Possibly under way at the end",
    "no_pose": "Sender or receiver with no pose",
    "no_radio": "Sent to a vehicle with no radio",
    "overheard": "Heard by one it was not meant for",
    "repeated": "Heard again by the same receiver",
}


def paragraph(text: str, kind: str = "note") -> str:
    return f'<p class="{kind}">{escape(text)}</p>'


def warnings(found: ReportData) -> str:
    return "".join(paragraph(text, "warning") for text in found.warnings)


def settings(found: ReportData) -> str:
    recording, times = found.recording, found.times_s
    rows = [
        ("Fingerprint", found.fingerprint),
        ("Simulated time", f"{times[0]:.12g} to {times[-1]:.12g} s"),
        ("Ended", recording.ending.reason if recording.ending else "not recorded"),
        ("Steps", len(times)),
        ("Timestep", f"{recording.timestep:.12g} s"),
        ("Seed", str(recording.seed)),
        ("Vehicles", f"{found.distinct_ids:,} ids, at most {found.vehicles.max():,.0f} at once"),
        ("Frame", ", ".join(found.frame_ids) or "not named"),
        ("Behaviours", "\n".join(recording.behaviours) or "none"),
        ("Radio", "simulated" if recording.packets else "none"),
    ]
    return _table("settings", (), rows)


def bridge_counts(found: ReportData) -> str:
    summary = found.recording.summary
    if summary is None or not summary["packets"]["offered"]:
        return ""
    counts = summary["packets"]
    rows = [
        ("Packets offered", counts["offered"]),
        *((f"Refused: {reason}", count) for reason, count in sorted(counts["refused"].items())),
        ("Sent", counts["sent"]),
        ("Sent, and heard by nobody", counts["unheard"]),
        ("Receptions", counts["delivered"]),
    ]
    return "<h2>Packets</h2>" + _table("counts", (), rows)


def map_note(found: ReportData) -> str:
    map_frames = found.map_frames
    text = "A dot is a vehicle, and its line points ahead. Grey marks where vehicles have been."
    if any(frame.all_links for frame in map_frames.frames):
        text += (
            " A link joins two vehicles between which a packet arrived since the step before."
            " It is drawn if both are on the map."
        )
    cuts = []
    if len(map_frames.frames) < len(found.times_s):
        cuts.append(f"one step in {map_frames.stride:,}")
    if any(frame.all_vehicles > MOST_VEHICLES for frame in map_frames.frames):
        cuts.append(f"at most {MOST_VEHICLES:,} vehicles a step")
    if any(frame.all_links > MOST_LINKS for frame in map_frames.frames):
        cuts.append(f"at most {MOST_LINKS:,} links a step")
    if cuts:
        text += f" The map is thinned to {' and '.join(cuts)}. The statistics use everything."
    return paragraph(text)


def series_note(values: Floats, unit: str, meaning: str) -> str:
    low, mean, high = (_number(float(of(values))) for of in (np.nanmin, np.nanmean, np.nanmax))
    text = f"{meaning} Least {low}{unit}, mean {mean}{unit}, most {high}{unit}."
    if len(values) > MOST_POINTS:
        text += (
            " Each point is the mean of several steps, in a band from their least to their most."
        )
    return paragraph(text)


def fates(found: ReportData) -> str:
    packets, receptions = found.delivery.packets, found.delivery.receptions.copy()
    if summary := found.recording.summary:
        # Add the receptions that came after the last step, which only the summary counts.
        receptions["under_way"] += summary["packets"]["delivered"] - receptions.total()
    rows = [
        (label, packets[key], receptions[key])
        for key, label in _FATES.items()
        if key == "counted" or packets[key] or receptions[key]
    ]
    return _table("fates", ("", "packets", "receptions"), rows)


def bins(curve: Curve) -> str:
    width = curve.width_m
    counts = [
        (f"{n * width:,} to {(n + 1) * width:,}", int(curve.received[n]), int(chances))
        for n, chances in enumerate(curve.chances)
    ]
    beyond = f"over {len(counts) * width:,}"
    counts.append((beyond, curve.received_beyond, curve.chances_beyond))
    rows = [(*row, f"{row[1] / row[2]:.4f}") for row in counts if row[2]]
    table = _table("bins", ("distance (m)", "received", "present", "ratio"), rows)
    return f"<details><summary>The figures</summary>{table}</details>"


def latencies(delivery: Delivery) -> str:
    radio, stepping = np.asarray(delivery.radio_ns), np.asarray(delivery.stepping_ns)
    columns = [
        [_number(ns / 1e6) for ns in (part.mean(), *np.percentile(part, (0, 50, 95, 100)))]
        for part in (radio, stepping, radio + stepping)
    ]
    rows = zip(("Mean", "Least", "Median", "95%", "Most"), *columns, strict=True)
    return _table("latencies", ("ms", "radio", "stepping", "both"), rows)


def _number(value: float) -> str:
    """To the nanosecond, for small values in milliseconds."""
    return f"{value:,.{6 if abs(value) < 1 else 3}f}".rstrip("0").rstrip(".")


def _table(name: str, head: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    def line(tag: str, cells: Sequence[object]) -> str:
        texts = (f"{cell:,}" if isinstance(cell, int) else str(cell) for cell in cells)
        return "<tr>" + "".join(f"<{tag}>{escape(text)}</{tag}>" for text in texts) + "</tr>"

    lines = [line("th", head)] if head else []
    lines += [line("td", row) for row in rows]
    return f'<table id="{name}">{"".join(lines)}</table>'
