"""Samples that are coarser than the timestep are interpolated, and no others."""

import pytest
from pytest import approx

from ers_bridge.bags import BagWriter
from ers_bridge.cli import main
from ers_bridge.core import POSE_ARRAY_TYPE, Settings, Snapshot, write_poses
from ers_bridge.sources.formats import open_source
from ers_bridge.sources.timeline import SourceSummary
from ers_bridge.study import run
from support.sources import replayed


@pytest.fixture(params=["csv", "sumo", "bag"])
def drive(request, tmp_path):
    """Write the times and the x of a car, as each kind of timeline."""

    def write(samples):
        path = tmp_path / request.param
        if request.param == "csv":
            rows = "".join(f"{t},a,{x},0,0,10\n" for t, x in samples)
            path.write_text(f"time,id,x,y,yaw,speed\n{rows}")
        elif request.param == "sumo":
            car = '<timestep time="{}"><vehicle id="a" x="{}" y="0" speed="10"/></timestep>'
            path.write_text(f"<fcd-export>{''.join(car.format(*s) for s in samples)}</fcd-export>")
        else:
            with BagWriter(path) as bag:
                for t, x in samples:
                    poses = Snapshot.of(round((t + 100) * 1e9), "map", ["a"], [x, 0, 0, 0, 10, 0])
                    bag.write("/vehicle_poses", POSE_ARRAY_TYPE, poses.stamp_ns, write_poses(poses))
        return path

    return write


def steady(*times):
    return [(t, 10 * t) for t in times]


def xs(path, *times, **options):
    return [step["a"].x if step else None for step in replayed(path, *times, **options)]


def test_coarse_samples_are_interpolated_unless_they_are_to_be_held(drive):
    path = drive(steady(0, 1, 2))
    assert xs(path, 0, 0.3, 1.5, 2) == approx([0, 3, 15, 20])
    assert xs(path, 0, 0.3, 1.5, 2, interpolate=False) == [0, 0, 10, 20]
    assert xs(path, 0.3, timestep=1.0) == [0]


def test_samples_at_the_timestep_are_held_despite_jitter(drive):
    path = drive(steady(0, 0.103, 0.199, 0.304, 0.402))
    assert xs(path, 0.1, 0.2, 0.3) == approx([0, 1.99, 1.99])
    assert xs(path, 0.1, interpolate=True) == approx([1])


def test_nothing_is_interpolated_across_a_jump(drive):
    path = drive([*steady(0, 1, 2), (3, 900), (4, 910)])
    assert xs(path, 1.5, 2.5, 3.5) == approx([15, 20, 905])


@pytest.mark.parametrize("options", [{}, {"stale_timeout": 5.0}])
def test_nothing_is_interpolated_across_a_gap(drive, options):
    found = xs(drive(steady(0, 1, 2, 60, 61)), 2.5, 30, 60.5, **options)
    assert set(found[:2]) <= {20, None} and found[2] == approx(605)


def test_the_slack_of_an_uneven_timestep_moves_no_vehicle(drive):
    given = open_source(drive(steady(0, 1))).feed(False, 1000).step(500_000_000, print)
    assert (given.snapshot.poses[0, 0], given.age_ns) == (5, 0)


def test_the_bounds_hold_the_way_to_a_sample_past_the_end(drive):
    source = open_source(drive(steady(0, 60, 120)), Settings(duration=90.0))
    assert SourceSummary.of(source).high[0] >= 900


def test_each_vehicle_is_judged_by_its_own_samples(tmp_path):
    rows = [f"{t},slow,{10 * t},0" for t in (0, 1)] + [f"{k / 10},fast,{k},5" for k in range(11)]
    (tmp_path / "t.csv").write_text("\n".join(["time,id,x,y", *rows]))
    (step,) = replayed(tmp_path / "t.csv", 0.55)
    assert (step["slow"].x, step["fast"].x) == (5.5, 5)


@pytest.mark.slow
def test_a_run_sends_as_many_cams_from_a_coarse_trace_as_from_a_fine_one(tmp_path):
    def sent(rate, **keys):
        rows = "".join(f"{k / rate},a,{25 * k / rate},0\n" for k in range(10 * rate + 1))
        (tmp_path / "t.csv").write_text(f"time,id,x,y\n{rows}")
        source = {"path": tmp_path / "t.csv", **keys}
        cams = {"cam": {"use": "ers_bridge.its:CamService"}}
        return run({"sources": [source], "behaviours": cams}).summary["packets"]["sent"]

    assert sent(1) == sent(10) > 2 * sent(1, interpolate=False)


def test_convert_interpolates_to_its_timestep(drive, tmp_path):
    out = tmp_path / "out.xml"
    main(["convert", str(drive(steady(0, 1))), str(out), "--timestep=0.5"], standalone_mode=False)
    assert xs(out) == [0, 5, 10]


def test_a_source_of_one_moment_lasts_for_its_duration(drive):
    source = open_source(drive([(0, 7)]), Settings(duration=3.0))
    given = source.feed(False).step(2 * 10**9, print)
    assert (source.duration_ns, given.finished, len(given.snapshot)) == (3 * 10**9, False, 1)
    assert [len(snapshot) for snapshot in source.snapshots()] == [1, 1]


def test_a_run_takes_the_duration_of_a_source_of_one_moment(drive):
    results = run({"sources": [{"path": drive([(0, 7)]), "duration": 2}]})
    assert results.summary["packets"]["sent"] == approx(20, abs=1)


@pytest.mark.parametrize("rate", [30, 80])
def test_times_rounded_to_milliseconds_meet_their_steps(drive, rate):
    path = drive([(round(k / rate, 3), k / 4) for k in range(13)])
    steps, expected = [k / rate for k in range(13)], [k / 4 for k in range(13)]
    assert xs(path, *steps, timestep=1 / rate) == expected
    assert xs(path, *steps, timestep=1 / rate, interpolate=False) != expected
    converted = open_source(path).snapshots(round(1e9 / rate))
    assert [snapshot.poses[0, 0] for snapshot in converted][:13] == expected


def test_a_finer_time_just_after_a_step_is_not_taken_early(drive):
    path = drive([(0, 0), (0.0337, 0.3), (0.0667, 0.6)])
    assert xs(path, 1 / 30, timestep=1 / 30) == [0]


@pytest.mark.parametrize("last", [3, 4, 5])
def test_a_vehicle_is_there_for_the_step_of_its_last_rounded_time(tmp_path, last):
    rows = [
        f"{k / 30:.3f},{n},{k / 4},0" for n, end in enumerate((9, last)) for k in range(end + 1)
    ]
    (path := tmp_path / "t.csv").write_text("\n".join(["time,id,x,y", *rows]))
    there, gone = replayed(path, last / 30, (last + 1) / 30, timestep=1 / 30)
    assert (there["1"].x, list(gone)) == (last / 4, ["0"])
