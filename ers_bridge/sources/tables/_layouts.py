"""Files that are known by some of their columns, and what the others then mean."""

import csv
from collections.abc import Collection
from pathlib import Path

from ...core import log
from ._text import open_text

_NED = "x=y y=x z=z:-m"  # north, east and down
_PX4 = "time=timestamp:us"
_PX4_LOCAL = f"{_PX4} {_NED} vx=vy vy=vx"
_LEVELX = "time=frame:25hz"
_BOX = "length=width:m width=height:m"
# Its x and y are the upper left corner of a box in an image, whose y points down.
HIGHD = f"{_LEVELX} {_BOX} y=y:-m vy=yvelocity:-m/s"

# The names have no case or punctuation, and the meanings are as --column takes them.
# These first ones have the position of a vehicle's front.
_FRONT_LAYOUTS = {
    # SUMO names the columns after the first row.
    "vehiclex vehicleangle": "compass=vehicleangle:deg",
    "personx personangle": "compass=personangle:deg",
    "containerx containerangle": "compass=containerangle:deg",
    "angle pos": "compass=angle:deg",
    "angle slope": "compass=angle:deg",
    # NGSIM
    "globaltime localx vvel": (
        "time=globaltime:ms x=localx:ft y=localy:ft speed=vvel:ft/s type=vclass length=vlength:ft"
        " width=vwidth:ft run=location yaw="
    ),
}
_LAYOUTS = _FRONT_LAYOUTS | {
    # inD, rounD and exiD
    "tracklifetime xcenter heading": f"{_LEVELX} yaw=heading:deg speed=lonvelocity:m/s",
    "frontsightdistance orientation": _BOX,  # highD's names, but no upright boxes
    "frontsightdistance width height": HIGHD,
    "time fieldheaderstamp": "time=fieldheaderstamp:ns",  # rostopic echo -p
    # PX4's local position, odometry, receiver and global position, each new and old
    "xyvalid heading": f"{_PX4_LOCAL} compass=heading:rad",
    "xyvalid": f"{_PX4_LOCAL} compass=yaw:rad",
    "poseframe position0": f"{_PX4} x=position1:m y=position0:m z=position2:-m speed=",
    "localframe q0": f"{_PX4} {_NED} vx= vy=",
    "fixtype altitudeellipsoidm": f"{_PX4} z=altitudeellipsoidm:m",
    "fixtype altellipsoid": f"{_PX4} latitude=lat:e7 longitude=lon:e7 z=altellipsoid:mm",
    "eph altellipsoid": f"{_PX4} z=altellipsoid:m compass=yaw:rad",
    # MAVLink's GLOBAL_POSITION_INT and LOCAL_POSITION_NED
    "timebootms relativealt": "time=timebootms:ms latitude=lat:e7 longitude=lon:e7 z=alt:mm vx=",
    "timebootms x vx": f"time=timebootms:ms {_NED} vx=vy vy=vx",
    "pn pe pd": "x=pe y=pn z=pd:-m vx=ve vy=vn compass=yaw:deg",  # ArduPilot's estimator
    "posx qw imagefile": "id=vehiclename x=posy y=posx z=posz:-m qw=",  # AirSim
    "north east down": "z=down:-m",
}


def layout_of(names: Collection[str]) -> str:
    """Return the meanings of the first layout that these columns show, if any."""
    found = (meant for marks, meant in _LAYOUTS.items() if set(marks.split()).issubset(names))
    return next(found, "")


def gives_fronts(names: Collection[str]) -> bool:
    return layout_of(names) in _FRONT_LAYOUTS.values()


def track_classes(path: Path) -> dict[str, str]:
    """Return the classes by id that highD and inD keep for 01_tracks.csv in 01_tracksMeta.csv."""
    stem, found, _ = path.name.rpartition("tracks.")
    names = (f"{stem}tracksMeta.csv", f"{stem}tracksMeta.csv.gz") if found else ()
    if not (meta := next(filter(Path.is_file, map(path.with_name, names)), None)):
        return {}
    with open_text(meta) as file:
        first = file.readline()
        separator = max(",;\t", key=first.count)
        header = [name.strip(' "\r\n') for name in first.split(separator)]
        rows = csv.DictReader(file, header, delimiter=separator, restval="")
        key = "trackId" if "trackId" in header else "id"
        if key not in header or "class" not in header:
            log.warning("%s lacks the column id or class, so the vehicles have no type", meta)
            return {}
        return {row[key].strip(): row["class"].strip() for row in rows}
