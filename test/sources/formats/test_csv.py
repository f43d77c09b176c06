import gzip
import math
import re
from random import Random

import pytest
from pytest import approx

from ers_bridge.core import Settings, SourceError
from ers_bridge.sources.formats import open_source
from support.sources import replayed

CLEAN = """\
time,id,x,y,yaw,speed
0.0,007,1200.5,-2.25,0.0,10.0
0.0,NA,5.5,3.0,1.5,2.5
0.1,007,1201.5,-2.25,0.0,10.0
0.1,NA,5.5,3.25,1.5,2.5
0.2,Zoë,0.0,0.0,0.5,0.0
"""
HEADER, *ROWS = CLEAN.splitlines()
GERMAN = CLEAN.replace(",", ";").replace(".", ",")
QUARTER = math.pi / 2
NUMBERED = "id,vehicle,time,x,y\n0,a,0,0,0\n1,b,0,0,1\n2,a,1,1,0\n3,b,1,1,1\n"
CLOCK = "time,id,x,y\n123558,a,0,0\n123559,a,1,0\n123600,a,2,0\n"
DEGREES = "time,id,x,y\n0,a,11.57,48.137\n1,a,11.5701,48.137\n"
MILLISECONDS = "time,id,x,y\n0,a,0,0\n100,a,1,0\n200,a,2,0\n"


@pytest.fixture
def trace(tmp_path):
    def write(content, name="trace.csv"):
        data = content if isinstance(content, bytes) else content.encode()
        (tmp_path / name).write_bytes(gzip.compress(data) if name.endswith(".gz") else data)
        return tmp_path / name

    return write


def test_a_clean_file(trace, caplog):
    assert replayed(trace(CLEAN)) == [
        {"007": (1200.5, -2.25, 0, 0, 10, 0), "NA": (5.5, 3, 0, 1.5, 2.5, 0)},
        {"007": (1201.5, -2.25, 0, 0, 10, 0), "NA": (5.5, 3.25, 0, 1.5, 2.5, 0)},
        {"Zoë": (0, 0, 0, 0.5, 0, 0)},
    ]
    assert not caplog.text


SAVED = {
    "semicolons and decimal commas": GERMAN,
    "points between thousands": GERMAN.replace("120", "1.20"),
    "commas between thousands": CLEAN.replace("1200.5", '"1,200.5"'),
    "tabs": CLEAN.replace(",", "\t"),
    "spaces": "# " + CLEAN.replace(",", "   "),
    "spaces after commas": CLEAN.replace(",", ", "),
    "upper case": CLEAN.replace(HEADER, HEADER.upper()),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "windows": CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "empty rows": CLEAN.replace("\n", "\n\n,,,,,\n"),
    "title": 'Test "drive, 3 May; x and y\n\n' + CLEAN,
    "title in another encoding": "Straße\n".encode("cp1252") + CLEAN.encode(),
    "separator line": "sep=;\n" + GERMAN,
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "row of units": "\n".join([HEADER, "s,,m,m,rad,m/s", *ROWS]),
    "units in the names": CLEAN.replace(HEADER, "Time [s],Track ID,X (m),y_m,yawRad,Speed (m/s)"),
    "two files joined": CLEAN + "# again\n" + CLEAN,
    "any order": "\n".join([HEADER, *Random(1).sample(ROWS, len(ROWS))]),
    "typographic minus": CLEAN.replace("-", "−"),
}


@pytest.mark.parametrize("form", SAVED)
def test_a_file_as_people_save_it_reads_like_the_clean_one(trace, form):
    assert replayed(trace(SAVED[form], "saved.csv")) == replayed(trace(CLEAN))


def test_gzip(trace):
    assert replayed(trace(CLEAN, "trace.csv.gz")) == replayed(trace(CLEAN))


@pytest.mark.parametrize(
    ("name", "first", "second", "columns"),
    [
        ("timestamp_ms", "100", "600", []),
        ("stamp", "1700000000.1", "1700000000.6000001", []),
        ("%time", "1700000000000000001", "1700000000500000001", ["time=%time:ns"]),
        ("time", "1700000000100", "1700000000600", []),
        ("timestamp", "1700000000100000", "1700000000600000", []),
        ("frame", "10", "20", ["time=frame:20hz"]),
        ("time", "23:59:58.75", "23:59:59.25", []),
        ("Time (UTC)", "2024-02-29 23:59:59.75", "2024-03-01 00:00:00.25", []),
        ("time", "2024-10-27T02:59:59.5+02:00", "2024-10-27T02:00:00+0100", []),
        ("utc", "95959.75", "100000.25", ["time=utc:hhmmss"]),
        ("time", "20240229235959.5", "20240301000000", ["time=time:yyyymmddhhmmss"]),
        ("time_yyyymmddhhmmss", "20240229235959500", "202403010000", []),
        ("date,time_hhmmss", "2024-02-29,235959.5", "2024-03-01,0", []),
        ("date,time", "2024-02-29,23:59:59.5", "2024-03-01,00:00:00", []),
    ],
)
def test_times(trace, name, first, second, columns):
    path = trace(f"id,x,y,{name}\na,0,0,{first}\na,1,0,{second}\n")
    steps = replayed(path, 0.499999999, 0.5, columns=columns, interpolate=False)
    assert [(step["a"].x, step["a"].speed_mps) for step in steps] == [(0, 2), (1, 2)]


@pytest.mark.parametrize(
    ("names", "values", "columns", "yaw", "speed"),
    [
        ("yaw_deg,speed_kmh", "450,36", [], QUARTER, 10),
        ("bearing,speed (mph)", "270,10", [], math.pi, 4.4704),
        ("vx,vy", "0,-3", [], -QUARTER, 3),
        ("psi_rad,vx,vy", "0,-3,0", [], 0, -3),
        ("heading,v", "180,1", ["compass=heading:deg"], -QUARTER, 1),
        ("heading,tempo", "90,18", ["yaw=heading:deg", "speed=tempo:km/h"], QUARTER, 5),
        ("angle,speed,pos,lane", "0,1,5,a_0", [], QUARTER, 1),
    ],
)
def test_angles_and_speeds(trace, names, values, columns, yaw, speed):
    (step,) = replayed(trace(f"time,id,x,y,{names}\n0,a,0,0,{values}\n"), columns=columns)
    assert step["a"][3:5] == approx((yaw, speed))


def test_sumos_own_export(trace):
    path = trace(
        "timestep_time;vehicle_angle;vehicle_id;vehicle_speed;vehicle_type;vehicle_x;vehicle_y\n"
        "0.00;;;;;;\n1.00;180.00;a.0;2.00;bus;5.10;1.60\n"
    )
    assert replayed(path) == [{"a.0": (5.1, 1.6, 0, -QUARTER, 2, 0)}]


def test_ngsims_own_columns_are_in_feet(trace):
    path = trace(
        "Vehicle_ID,Frame_ID,Global_Time,Local_X,Local_Y,v_Length,v_Width,v_Class,v_Vel\n"
        '2,13,"1,118,846,980,200",10,100,15,5,2,40\n2,14,"1,118,846,980,300",10,104,15,5,2,40\n'
    )
    assert replayed(path, 0) == [{"2": approx((3.048, 30.48, 0, QUARTER, 12.192, 0))}]
    assert next(open_source(path).snapshots()).sizes[0] == approx([4.572, 1.524, 0])


def test_latitude_and_longitude_count_from_the_earliest_row(trace):
    path = trace("time,id,lat,lon,heading_deg\n1,a,0,0.001,90\n0,b,0,0,0\n1,b,0.001,0,0\n")
    assert replayed(path)[1] == {
        "a": approx((111.3195, 0, 0, 0, 0, 0), abs=1e-3),
        "b": approx((0, 110.5743, 0, QUARTER, 110.5743, 0), abs=1e-3),
    }


def test_rows_with_no_fix_are_left_out(trace, caplog):
    rows = "1,a,48,11\n3,a,48,11.0001\n"
    clean = replayed(trace("time,id,lat,lon\n" + rows))
    assert replayed(trace("time,id,lat,lon\n0,a,0,0\n0,b,0,0\n2,a,0,0\n" + rows)) == clean
    assert "3 rows have no fix" in caplog.text


def test_a_receivers_height_is_its_altitude(trace):
    path = trace("time,id,lat,lon,height(m)\n0,a,48,11,520\n1,a,48,11,523\n")
    assert replayed(path)[1]["a"].z == approx(3)
    assert not next(open_source(path).snapshots()).sizes.any()


def test_a_vehicle_with_a_negative_speed_points_against_its_way(trace):
    steps = replayed(trace("time,id,x,y,speed\n0,a,0,0,-2\n1,a,0,2,-2\n"))
    assert [step["a"][3:5] for step in steps] == [(-QUARTER, -2)] * 2


def test_a_vehicle_stays_through_a_gap_and_leaves_after_its_last_row(trace):
    path = trace("time,id,x,y\n0,a,0,0\n9,a,9,0\n1,b,0,0\n2,b,1,0\n")
    assert [list(step) for step in replayed(path, 0.9, 2, 2.01, 9)] == [
        ["a"],
        ["a", "b"],
        ["a"],
        ["a"],
    ]
    stamps = [snapshot.stamp_ns / 1e9 for snapshot in open_source(path).snapshots()]
    assert stamps == [0, 1, 2, 3, 9]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN.encode("cp1252"), "line 6: .* is not UTF-8"),
        ('time,x,y\n0,"1,234",5\n', "line 2: the comma in '1,234' may mark decimals or thousands"),
        (CLEAN.replace("yaw", "heading"), "'heading' is ambiguous.*--column 'compass=heading:deg'"),
        (CLEAN.replace("1.5,2.5", "86,2.5"), "much for radians.*--column 'yaw=yaw:deg'"),
        (CLEAN.replace("speed", "speed (furlongs)"), "unit 'furlongs'.*km/h"),
        (CLEAN.replace("time", "frame"), "'frame' is a count.*--column time=frame:25hz"),
        (CLEAN.replace(",x,", ",u,"), "header on line 1 is time, id, u, y.*--column x=NAME"),
        (CLEAN.replace("yaw", "X"), "several columns are named 'x'"),
        ("timestamp,x,y\n100,0,0\n200,1,0\n", "'timestamp' is ambiguous.*--column"),
        ("time,x,y\n01/02/2024 10:00:00,0,0\n", "line 2: .* is no ISO 8601 time"),
        ("time,x,y\n23:59:59,0,0\n00:00:00,1,0\n", "may pass midnight"),
        ("time,lat,lon\n0,481370000,115760000\n", "line 2: .* is no latitude"),
        ("time,x,y,speed\n0,11.5,48.1,11\n1,11.5,48.1001,11\n", "--column 'longitude=x'"),
        ('time,x,y,note\n0,0,0,"oh\n1,1,0,\n', "line 2: .*is a quote not closed"),
        (NUMBERED, "only one sample.*--column 'id=vehicle'"),
        (NUMBERED.replace("vehicle", "name"), "only one sample.*--column 'id=name'"),
        ("time;x;y\n0;990;5\n1;1.000;5\n", "line 3: the point in '1.000' may mark decimals or"),
        ("time\tx\ty\n0\t990\t5\n1\t1.000\t5\n", "line 3: the point in '1.000'"),
        ("time;x;y\n0;990;5\n1;1,000;5\n", "line 3: the comma in '1,000'"),
        (CLOCK, "--column 'time=time:hhmmss'"),
        ("utc,x,y\n123500.00,0,0\n123600.00,600,0\n", "--column 'time=utc:hhmmss'"),
        ("time_hhmmss,x,y\n235959,0,0\n000000,1,0\n", "may pass midnight. Add them$"),
        ("time_hhmmss,x,y\n123560,0,0\n", "line 2: .* is no time of the form hhmmss"),
        ("time,x,y\n20240101123558,0,0\n", "line 2: .*--column 'time=time:yyyymmddhhmmss'"),
        (HEADER, "no rows"),
        (bytes(range(256)), "no table with a header|cannot read"),
        ("", "no table with a header"),
    ],
)
def test_what_is_wrong_or_ambiguous_is_named(trace, content, message):
    with pytest.raises(SourceError, match=message):
        open_source(trace(content))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("Title\n\n" + CLEAN.replace("5.5,3.25", "5.5,oops"), "line 7: 'oops' in the column 'y'"),
        (CLEAN.replace("1201.5", ""), "line 4: '' in the column 'x' is no number"),
        (CLEAN.replace("1201.5", "inf"), "line 4: 'inf'"),
        (CLEAN.replace("1201.5", "1201,5"), "line 4: it has 7 cells, but the header 6"),
        (CLEAN[:-9], "line 6: it has 4 cells"),
        (CLEAN.replace(",NA,", ",,"), "line 3: '' in the column 'id' is empty"),
        (CLEAN + "0.1,NA,9,9,0,0", "line 7: line 5 gives another row for 'NA'"),
        (GERMAN.replace("3,25", "3.250"), r"line 5: '3.250' .* decimal mark is ','"),
        ("time,x,y\n2024-01-02T10:00:00Z,0,0\n2024-01-02T10:00:01,0,0\n", "line 3: .*no time zone"),
        ("time,x,y,z\n0,0,0,80\n1,1,0,\n", "line 3: the column 'z' is empty"),
    ],
)
def test_a_bad_row_is_left_out_and_named(trace, caplog, content, message):
    open_source(trace(content))
    assert re.search(message, caplog.text)
    with pytest.raises(SourceError, match=message):
        open_source(trace(content), Settings(max_bad_rows=0))


def test_too_many_bad_rows_are_refused(trace):
    def rows(bad):
        return "time,id,x,y\n" + "".join(f"{k},a,{'' if k < bad else k},0\n" for k in range(100))

    assert open_source(trace(rows(20))).start_ns == 20 * 10**9
    with pytest.raises(SourceError, match=r"line 2: .* 21 of its 100 rows .* --max-bad-rows"):
        open_source(trace(rows(21)))


@pytest.mark.parametrize(
    ("content", "warning"),
    [
        ("time,id,x,y,speed\n0,a,0,0,36\n1,a,10,0,36\n", "cover 36 m, but by their positions 10 m"),
        ("time,id,x,y,yaw\n0,a,0,0,0\n1,a,0,10,0\n", "do not move the way that they point"),
        ("time,id,x,y,yaw,speed\n0,a,0,0,0,-9\n1,a,9,0,0,-9\n", "velocity says that they reverse"),
        ("time,id,x,y\n0,a b,0,0\n1,a\xa0b,0,1\n", "look alike"),
        ("time,car,x,y\n0,a,0,0\n1,b,0,10\n", "read as one"),
        (
            "time,id,x,y\n0,1,0,0\n1,1,1,0\n2,1.0,2,0\n",
            "'1' and '1.0' look alike, but ids are text",
        ),
        ("time,id,x,y\n0,0,0,0\n1,1,1,0\n", "every vehicle has only one sample"),
        (NUMBERED + "3,a,2,2,0\n", "'id' and 'vehicle' may both name the vehicles"),
        ("time;id;x;y\n0;a;1.000;5\n1;a;1.010;5\n", "line 2: the point in '1.000'"),
        ("time,id,x,y\n0,a,0,0\n2,a,900,0\n", "'a' moves 900 m in 2 s, at the time 2.000 s"),
        (DEGREES, "--column 'longitude=x' --column 'latitude=y'"),
        (MILLISECONDS, "--column 'time=time:ms'"),
        ("time,id,x,y,v\n0,a,0,0,10\n2000,a,20,0,10\n", "--column 'time=time:ms'"),
    ],
)
def test_what_looks_misread_draws_a_warning(trace, caplog, content, warning):
    open_source(trace(content))
    assert warning in caplog.text


@pytest.mark.parametrize(
    ("content", "columns", "vehicles", "seconds"),
    [
        (NUMBERED, ["id=vehicle"], 2, 1),
        (NUMBERED, ["id=id"], 4, 1),
        (NUMBERED.replace("vehicle", "vehicle_id"), [], 2, 1),
        ("id,name,time,x,y\n1,a,0,0,0\n2,b,0,0,1\n1,a,1,1,0\n", [], 2, 1),
        ("time,id,x,y\n0,1.1,0,0\n0,1.10,9,0\n", [], 2, 0),
        (CLOCK, ["time=time:hhmmss"], 1, 2),
        (CLOCK.replace("123558", "123520"), ["time=time:s"], 1, 80),
        ("time,id,x,y\n0,a,0,0\n50,a,500,0\n100,a,900,0\n", [], 1, 100),
        (DEGREES, ["longitude=x", "latitude=y"], 1, 1),
        (DEGREES, ["x=x:m"], 1, 1),
        (MILLISECONDS, ["time=time:ms"], 1, 0.2),
        (MILLISECONDS, ["time=time:s"], 1, 200),
        ("time,id,x,y\n0,parked,5,5\n100,parked,5,5\n", [], 1, 100),
        ("time;id;x;y\n0;a;990;5\n1;a;991.125;5\n2;a;992.25;5\n", [], 1, 2),
    ],
)
def test_what_is_clear_or_settled_draws_no_warning(
    trace, caplog, content, columns, vehicles, seconds
):
    source = open_source(trace(content), Settings(columns=columns))
    ids = {name for snapshot in source.snapshots() for name in snapshot.ids.tolist()}
    assert (len(ids), source.duration_ns / 1e9, caplog.text) == (vehicles, seconds, "")
