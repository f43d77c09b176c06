"""Frames and units that a file's layout implies, or that its values show to be wrong."""

import math
from functools import reduce
from operator import xor

import pytest
from pytest import approx

from ers_bridge.core import Settings, SourceError
from ers_bridge.sources.formats import open_source
from support.live import Node
from support.parts import require
from support.sources import findings, odometry, replayed, transforms, write_bag

NORTH = math.pi / 2
DEGREES_A_METRE = 1 / 111_190.3  # of latitude, at 48° N


@pytest.fixture
def trace(tmp_path):
    def write(*lines):
        (tmp_path / "trace").write_text("\n".join(lines) + "\n")
        return tmp_path / "trace"

    return write


def test_highd_gives_centres_with_y_upwards(trace, caplog):
    rows = [f"{k},1,{100 + k},{20 + k / 10},4,2,25,2.5,50" for k in range(26)]
    path = trace("frame,id,x,y,width,height,xVelocity,yVelocity,frontSightDistance", *rows)
    assert replayed(path, 1)[0]["1"][:4] == approx((127, -23.5, 0, -math.atan(0.1)))
    assert next(open_source(path).snapshots()).sizes.tolist() == [[4, 2, 0]]
    assert not caplog.text


def test_ind_has_its_frame_rate(trace):
    rows = [f"1,{k},{k},0,{k / 5},90,5" for k in range(26)]
    path = trace("trackId,frame,trackLifetime,xCenter,yCenter,heading,lonVelocity", *rows)
    assert replayed(path, 1)[0]["1"][:5] == approx((0, 5, 0, NORTH, 5))


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("timestamp,x,y,z,vx,vy,heading,xy_valid", "{us},{n},2,-30,5,0,0,1"),
        ("timestamp,x,y,z,vx,vy,yaw,xy_valid", "{us},{n},2,-30,5,0,0,1"),
        (
            "timestamp,position[0],position[1],position[2],velocity[0],pose_frame",
            "{us},{n},2,-30,5,1",
        ),
        ("timestamp,x,y,z,q[0],vx,vy,local_frame", "{us},{n},2,-30,1,5,0,0"),
        ("time_boot_ms,x,y,z,vx,vy", "{ms},{n},2,-30,5,0"),
        ("TimeUS,Yaw,VN,VE,PN,PE,PD", "{us},0,5,0,{n},2,-30"),
        (
            "VehicleName,TimeStamp,POS_X,POS_Y,POS_Z,Q_W,Q_X,Q_Y,Q_Z,ImageFile",
            "a,170000000{ms},{n},2,-30,1,0,0,0,",
        ),
        ("time,north,east,down", "{ms}e-3,{n},2,-30"),
    ],
)
def test_an_autopilots_log_is_north_east_down(trace, header, row):
    rows = (row.format(us=t * 10**6, ms=t * 1000, n=5 * t - 5) for t in (1, 2, 3))
    (pose,) = replayed(trace(header, *rows), 1)[0].values()
    assert pose[:5] == approx((2, 5, 30, NORTH, 5))


@pytest.mark.parametrize(
    ("header", "row"),
    [
        (
            "timestamp,lat,lon,alt,alt_ellipsoid,eph,fix_type,vel_m_s,cog_rad,heading",
            "{us},{e7},110000000,0,530000,1,3,5,0,nan",
        ),
        (
            "timestamp,latitude_deg,longitude_deg,altitude_msl_m,altitude_ellipsoid_m,fix_type,cog_rad,heading",
            "{us},{lat},11,0,530,3,0,nan",
        ),
        ("timestamp,lat,lon,alt,alt_ellipsoid,eph", "{us},{lat},11,0,530,1"),
        ("time_boot_ms,lat,lon,alt,relative_alt,vx,vy", "{ms},{e7},110000000,530000,0,500,0"),
        ("time_ms,lat,lon,altitude,undulation", "{ms},{lat},11,483,47"),
    ],
)
def test_an_autopilots_fixes_have_their_units(trace, header, row):
    latitudes = enumerate((48 + 5 * k * DEGREES_A_METRE for k in range(3)), 1)
    rows = (row.format(us=t * 10**6, ms=t * 1000, lat=a, e7=round(a * 1e7)) for t, a in latitudes)
    (pose,) = replayed(trace(header, *rows), 1, origin="48,11,500")[0].values()
    assert pose[:5] == approx((0, 5, 30, NORTH, 5), abs=0.02)


@pytest.mark.parametrize(
    ("frame", "links", "options", "expected"),
    [
        ("map_ned", [], {}, (2, 5, 30, NORTH)),
        ("odom_ned", [], {"start_poses": ["10,0,0"]}, (12, 5, 30, NORTH)),
        ("map_ned", [], {"frame": "map_ned"}, (5, 2, -30, 0)),
        ("local", [("world_ned", "local", (1, 0, 0), 0)], {}, (2, 6, 30, NORTH)),
        ("map_ned", [("map", "map_ned", (0, 0, 0), (1, 1, 0, 0))], {}, (2, 5, 30, NORTH)),
    ],
)
def test_a_ros_frame_that_ends_in_ned_is_turned_once(tmp_path, frame, links, options, expected):
    topics = {"/a": [odometry(t + 1, (5 * t, 2, -30), 0, 5, 0.1, frame) for t in range(3)]}
    topics |= {"/tf_static": [transforms(1, *links)]} if links else {}
    (pose,) = replayed(write_bag(tmp_path / "bag", topics), 1, topics=["/a"], **options)[0].values()
    assert pose == approx((*expected, 5, 0.1 if "frame" in options else -0.1))


@pytest.mark.parametrize(("unit", "factor"), [("ms", 10**3), ("us", 10**6)])
def test_times_that_the_speeds_belie_are_refused(trace, unit, factor):
    rows = [f"{t * factor},a,{10 * t},0,10" for t in (0, 0.003, *range(1, 21))]
    path = trace("time,id,x,y,speed", *rows)
    with pytest.raises(SourceError, match=f"--column 'time=time:{unit}'"):
        open_source(path)
    assert open_source(path, Settings(columns=[f"time=time:{unit}"])).duration_ns == 20 * 10**9
    assert "speed_unit" in findings(path, columns=["time=time:s"])


def test_one_odd_move_hides_no_wrong_unit(trace):
    rows = [f"{t * 1000},a,{t},0" for t in range(20)]
    assert "time_unit" in findings(trace("time,id,x,y", *rows, "19001,a,20,0"))


def test_geolife_is_in_feet_below_six_lines(trace):
    top = [
        "Geolife trajectory",
        "WGS 84",
        "Altitude is in Feet",
        "Reserved 3",
        "0,2,255,T,0,0,2,8",
        "0",
    ]
    fixes = [
        f"{48 + 5 * k * DEGREES_A_METRE},11,0,{feet},45000.5,2023-03-15,12:00:0{k}"
        for k, feet in enumerate((100, 200, -777))
    ]
    steps = replayed(trace(*top, *fixes))
    assert [step["vehicle"].z for step in steps] == approx([0, 30.48, 30.48], abs=0.01)
    assert steps[2]["vehicle"].y == approx(10, abs=0.01)


def test_pneuma_has_a_row_for_each_vehicle(trace):
    samples = "".join(f"{48 + 10 * t * DEGREES_A_METRE}; 11; 36; 0; 0; {t}; " for t in range(3))
    header = "track_id; type; traveled_d; avg_speed; lat; lon; speed; lon_acc; lat_acc; time"
    path = trace(
        header, f"1; Car; 20; 36; {samples}", f"2; Heavy Vehicle; 20; 36; {samples}48.1; 1"
    )
    assert replayed(path, 2)[0]["2"][:5] == approx((0, 20, 0, NORTH, 10), abs=0.01)
    assert next(open_source(path).snapshots()).types.tolist() == [b"Car", b"Heavy Vehicle"]
    assert findings(path) == {"bad_row": 1}


def test_nmea_and_gpx_count_from_the_ellipsoid(trace):
    body = "GPGGA,120000.00,4800.0000,N,01100.0000,E,1,08,0.9,500.0,M,45.0,M,,"
    nmea = f"${body}*{reduce(xor, body.encode()):02X}"
    gpx = (
        '<gpx version="1.1"><trk><trkseg><trkpt lat="48" lon="11"><ele>500</ele>'
        "<time>2024-01-01T00:00:00Z</time><geoidheight>45</geoidheight></trkpt></trkseg></trk></gpx>"
    )
    for text in (nmea, gpx):
        assert replayed(trace(text), origin="48,11,545")[0]["vehicle"].z == approx(0, abs=1e-6)


def test_far_from_the_origin_z_is_the_height_and_yaw_the_way_of_travel(trace):
    rows = [f"{t},a,{48 + 10 * t * DEGREES_A_METRE},14,520,0" for t in range(3)]
    steps = replayed(trace("time,id,lat,lon,alt,course", *rows), origin="48,11,500")
    first, last = steps[0]["a"], steps[2]["a"]
    assert (first.z, math.dist(first[:3], last[:3])) == approx((20, 20), abs=0.01)
    assert first.yaw == approx(math.atan2(last.y - first.y, last.x - first.x), abs=1e-3)


def test_one_unusable_track_does_not_spoil_the_others(trace, caplog):
    rows = [row for t in range(9) for row in (f"{t},good,{t},0", f"{t},blind,,")]
    path = trace("time,id,x,y", *rows)
    assert list(replayed(path)[8]) == ["good"]
    assert "no row of 'blind' is usable" in caplog.text
    with pytest.raises(SourceError, match="9 of its 18 rows"):
        open_source(path, Settings(max_bad_rows=0))


def test_a_planned_route_does_not_spoil_a_gpx_file(trace):
    point = '<trkpt lat="48" lon="11">{}</trkpt>'
    driven = "".join(point.format(f"<time>2024-01-01T00:00:0{t}Z</time>") for t in range(3))
    track = "<trk><name>{}</name><trkseg>{}</trkseg></trk>"
    tracks = track.format("plan", point.format("") * 9) + track.format("car", driven)
    path = trace(f'<gpx version="1.1">{tracks}</gpx>')
    assert (list(replayed(path)[0]), findings(path)["bad_track"]) == (["car"], 1)


def test_the_real_files():
    folder = require("cases") / "real_files"
    assert replayed(folder / "highd.csv", 0)[0]["2"][:4] == approx((307, -10.25, 0, math.pi))
    drone = replayed(folder / "ned_local_position.csv", 1)[0]["vehicle"]
    assert drone[:5] == approx((0, 5, 30, NORTH, 5))
    with pytest.raises(SourceError, match="time=stamp_posix:us"):
        replayed(folder / "microseconds.csv", columns=["time=stamp_posix"])
    assert len(replayed(folder / "geolife_layout.plt")) == 10
    cars = replayed(folder / "pneuma.csv", 0.2)[0].values()
    assert [car[3:5] for car in cars] == [approx((NORTH, 10))] * 4


def test_a_live_frame_that_ends_in_ned_is_turned():
    node = Node("/a")
    node.hear("/a", odometry(1, (5, 2, -30), 0, 5, frame="map_ned"))
    assert node.vehicles()["a"][:5] == approx((2, 5, 30, NORTH, 5))


@pytest.mark.parametrize(
    ("header", "meta"),
    [
        ("frame,id,x,y,width,height,frontSightDistance", "id,width,class\n2,9,Truck\n1,4,Car\n"),
        (
            "frame,trackId,xCenter,yCenter,heading,width,trackLifetime",
            "\ufeffrecordingId;trackId;class\r\n7;1;Car\r\n7;2;Truck\r\n",
        ),
    ],
)
def test_classes_come_from_the_file_beside_the_tracks(tmp_path, header, meta, caplog):
    rows = [f"{k},{n},{k},{5 * n},0,2,9" for k in range(3) for n in (1, 2, 3)]
    (path := tmp_path / "07_tracks.csv").write_text("\n".join([header, *rows]))

    def types():
        return next(open_source(path).snapshots()).types.tolist()

    (tmp_path / "07_tracksMeta.csv").write_bytes(meta.encode())
    assert types() == [b"Car", b"Truck", b""]
    (tmp_path / "07_tracksMeta.csv").write_text("id,width\n1,4\n")
    assert types() == [b""] * 3
    assert "lacks the column id or class" in caplog.text
