"""The roles that a column can have, with the field's usual names and units for each."""

import math

DEGREE = math.pi / 180


def _table(*rows: tuple[float, str]) -> dict[str, float]:
    return {name: factor for factor, names in rows for name in names.split()}


# Each unit's worth in metres, radians and seconds; for times, in nanoseconds.
TIMES = _table(
    (1e9, "s sec secs seconds"),
    (1e6, "ms msec millis milliseconds"),
    (1e3, "us μs usec micros microseconds"),
    (1, "ns nsec nanos nanoseconds"),
    (6e10, "min minutes"),
    (3.6e12, "h hours"),
    (8.64e13, "days"),
    (1e9, "hhmmss yyyymmddhhmmss"),  # a clock's digits with nothing between them
)
_LENGTHS = _table(
    (1, "m meters metres"), (1e3, "km"), (0.01, "cm"), (0.001, "mm"), (0.3048, "ft feet")
)
_SPEEDS = _table(
    (1, "m/s mps ms"),
    (1 / 3.6, "km/h kmh kph kmph"),
    (0.44704, "mph"),
    (0.3048, "ft/s fts fps"),
    (1852 / 3600, "kn kt knots"),
) | {"m s^-1": 1}
ANGLES = _table((1, "rad radians"), (DEGREE, "deg degree degrees °"))
_RATES = _table((1, "rad/s rads radps rps"), (DEGREE, "deg/s degs degps dps °/s"))
_DEGREES = _table((1, "deg degree degrees °"), (1e-7, "e7"))

# Each role's units, and its names without case or punctuation. An earlier name wins.
ROLES: dict[str, tuple[dict[str, float], str]] = {
    "time": (
        TIMES,
        "time t simtime timesteptime elapsedtime timestamp stamp unixtime epoch datetime utc"
        " timeutc timestamputc utctime isotime",
    ),
    "date": ({}, "date"),
    "id": (
        {},
        "vehicleid trackid vehid agentid objectid actorid carid robotid id vehicle name"
        " personid containerid",
    ),
    "type": (
        {},
        "vehicletype agenttype objecttype type class vehicleclass category persontype"
        " containertype",
    ),
    "x": (
        _LENGTHS,
        "x vehiclex posx positionx xpos xposition xcenter centerx easting east tx prsrx"
        " personx containerx",
    ),
    "y": (
        _LENGTHS,
        "y vehicley posy positiony ypos yposition ycenter centery northing north ty prsry"
        " persony containery",
    ),
    "z": (
        _LENGTHS,
        "z vehiclez posz positionz zpos zposition altitude alt elevation ele tz prsrz"
        " personz containerz",
    ),
    "geoid": (_LENGTHS, "geoidheight geoidseparation geoidsep undulation"),
    "latitude": (_DEGREES, "latitude lat"),
    "longitude": (_DEGREES, "longitude lon lng long"),
    "yaw": (ANGLES, "yaw psi yawangle"),
    "compass": (ANGLES, "compass compassheading bearing course courseoverground cog azimuth"),
    "speed": (_SPEEDS, "speed vehiclespeed velocity vel v personspeed containerspeed"),
    "vx": (_SPEEDS, "vx velx velocityx xvelocity linearx vrsrx"),
    "vy": (_SPEEDS, "vy vely velocityy yvelocity lineary vrsry"),
    "yaw_rate": (_RATES, "yawrate angularz"),
    "length": (_LENGTHS, "length vehiclelength"),
    "width": (_LENGTHS, "width vehiclewidth"),
    "height": (_LENGTHS, "height vehicleheight"),
    **{
        f"q{part}": ({}, f"q{part} quat{part} quaternion{part} orientation{part} qrs{part}")
        for part in "xyzw"
    },
    "status": ({}, "statusstatus"),  # of a NavSatFix
    "run": ({}, ""),
}
TEXTS = ("time", "date", "id", "type", "run", "status")
QUATERNION = ("qx", "qy", "qz", "qw")
