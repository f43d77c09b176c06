"""Reads SUMO's floating-car XML."""

from pathlib import Path

import numpy as np

from ...core import Counters, Settings, SourceError, with_progress
from ..poses import MAP, Block, EnuFrame, is_on_earth, vehicle_adjustments
from ..tables import SECOND_NS
from ..timeline import Contents, Persons, Samples, Tracks, listed_timeline
from ._format import Format
from ._sumo_parser import FcdParser

_GEO_COLUMNS = ["latitude=y", "longitude=x"]
_MOST_DEGREES_A_SECOND = 0.01


def _read(path: Path, settings: Settings) -> Contents:
    if settings.columns and sorted(settings.columns) != _GEO_COLUMNS:
        raise SourceError("of --column, SUMO's XML takes only longitude=x with latitude=y")
    if settings.run > 1 or settings.times == "record":
        raise SourceError("SUMO's XML has one run, and no record times")
    (adjustment,), enu = vehicle_adjustments(settings, [""]), EnuFrame(settings.origin)
    counters, samples = Counters(str(path)), Samples()
    parser, geodetic = FcdParser(samples, counters), None
    for block in with_progress(parser.blocks(path), "reading", "blocks"):
        if geodetic is None:
            geodetic = bool(settings.columns) or (parser.says_geo and _are_degrees(block, counters))
        block = _in_metres(block, enu) if geodetic else block | {"z": np.nan_to_num(block["z"])}
        samples.add(block)
    parser.rejects.check(samples.count - parser.unplaced, counters, settings)
    if enu.given and not geodetic:
        raise SourceError("--origin is for latitudes and longitudes, but it is in metres")
    stamps = np.array(parser.stamps, np.int64)
    on_foot = Persons(samples, counters, settings).on_foot
    tracks = Tracks(samples, counters, settings, tidy=on_foot, list_stamps=stamps)
    facts = [("reading", "SUMO floating-car data")]
    if geodetic:
        facts += [("origin", str(enu)), *tracks.turn_to_true_north()]
    elif tracks.check.in_degrees:
        raise SourceError(
            "x and y change too little for the speeds, as with --fcd-output.geo. If they are"
            " degrees, give --column longitude=x --column latitude=y"
        )
    timeline = listed_timeline(tracks, stamps, settings.frame or MAP, adjustment, regular=True)
    if timeline is None:
        raise SourceError("it holds no vehicle")
    return Contents([timeline], facts, gives_fronts=True)


def _are_degrees(block: Block, counters: Counters) -> bool:
    """Tell whether x and y are degrees. --fcd-output.geo does nothing with no projection."""
    order = np.argsort(block["vehicle"], kind="stable")
    vehicles, stamps, x, y = (np.diff(block[n][order]) for n in ("vehicle", "stamp", "x", "y"))
    moves = (vehicles == 0) & (stamps > 0) & (np.hypot(x, y) > 0)
    rates = np.hypot(x, y)[moves] / stamps[moves] * SECOND_NS
    on_earth = is_on_earth(block["y"], block["x"]) | np.isnan(block["x"])
    if on_earth.all() and not (len(rates) and np.median(rates) > _MOST_DEGREES_A_SECOND):
        return True
    counters.note(
        "position_unit",
        "it was written with --fcd-output.geo, but x and y are metres, as on a net with no"
        " projection, and are read so. --column longitude=x --column latitude=y makes them degrees",
    )
    return False


def _in_metres(block: Block, enu: EnuFrame) -> Block:
    fixes = np.array([block[axis] for axis in "yxz"])
    if (off := abs(fixes[0]) > 90).any():
        raise SourceError(f"the y at {block['stamp'][off][0] / 1e9:g} s is no latitude")
    for placed in (np.isfinite(fixes[0]), np.isfinite(fixes).all(axis=0)):
        if placed.any():
            enu.settle(*fixes[:, placed.argmax()].tolist())
    return block | dict(zip("xyz", enu.local(*fixes), strict=True)) if enu.origin else block


FORMAT = Format("sumo", lambda path, head: head.lstrip().startswith("<"), _read)
