"""Clocks that are set, runs that start again, and topics on different epochs."""

import pytest
from pytest import approx

from ers_bridge.core import Settings, SourceError
from ers_bridge.sources.formats import open_source
from support.sources import findings, replayed, stamped_pose, transforms, write_bag

EPOCH = 1_767_225_600
TENTHS = [k / 10 for k in range(40)]


def bag_of(tmp_path, record=TENTHS, **topics):
    """Each topic is a list of stamps with places."""
    messages = {f"/{n}": [stamped_pose(*one) for one in own] for n, own in topics.items()}
    return write_bag(tmp_path / "bag", messages, record=[EPOCH + time for time in record])


def table_of(tmp_path, rows):
    lines = "".join(f"{time:.1f},a,{x},{y}\n" for time, (x, y) in rows)
    (tmp_path / "t.csv").write_text("time,id,x,y\n" + lines)
    return tmp_path / "t.csv"


@pytest.mark.parametrize("leap", [EPOCH, 3600, -15])
def test_a_clock_that_is_set_on_the_way(tmp_path, leap):
    bag = bag_of(tmp_path, a=[(20 + t + leap * (t > 1), (10 * t, 0)) for t in TENTHS])
    assert [step["a"].x for step in replayed(bag, 0.5, 2, 3.9)] == [5, 20, 39]
    assert (open_source(bag).duration_ns / 1e9, findings(bag)) == (approx(3.9), {"clock_set": 1})


def test_a_tables_clock_that_is_set_on_the_way(tmp_path):
    path = table_of(tmp_path, [(20 + t + EPOCH * (t > 1), (10 * t, 0)) for t in TENTHS])
    assert (replayed(path, 2)[0]["a"].x, findings(path)) == (20, {"clock_set": 1})
    assert open_source(path, Settings(times="stamps")).duration_ns > EPOCH * 10**9


@pytest.mark.parametrize("kind", ["bag", "table", "tf"])
def test_runs_are_read_one_at_a_time(tmp_path, caplog, kind):
    rows = [(100 + k % 20 / 10, (k % 20, 50 * (k // 20))) for k in range(40)]
    if kind == "tf":
        links = [transforms(time, ("map", "a/base_link", place, 0)) for time, place in rows]
        path = write_bag(tmp_path / "bag", {"/tf": links}, record=TENTHS)
    else:
        path = bag_of(tmp_path, a=rows) if kind == "bag" else table_of(tmp_path, rows)
    for run, y in ((1, 0), (2, 50)):
        assert [step["a"][:2] for step in replayed(path, run=run)] == [(x, y) for x in range(20)]
    assert "--run picks another" in caplog.text
    with pytest.raises(SourceError, match=r"--run 3: .* has only 2"):
        replayed(path, run=3)


def test_record_times_join_the_loops_of_a_bag(tmp_path):
    bag = bag_of(tmp_path, a=[(100 + k % 20 / 10, (k % 20, 0)) for k in range(40)])
    assert [step["a"].x for step in replayed(bag, times="record")] == [*range(20)] * 2


def test_a_stray_stamp_costs_one_message(tmp_path):
    bag = bag_of(tmp_path, a=[(EPOCH + t if t != 2 else 7, (10 * t, 0)) for t in TENTHS])
    assert (len(replayed(bag)), findings(bag)) == (39, {"stray_stamp": 1})


def test_topics_on_different_epochs_are_joined_by_their_record_times(tmp_path):
    a, b = ([(start + t, (10 * t, 0)) for t in TENTHS] for start in (EPOCH, 50))
    bag = bag_of(tmp_path, a=a, b=b)
    (step,) = replayed(bag, 2.05, topics=["/{id}"])
    assert (step["a"].x, step["b"].x) == (20, 20)
    assert findings(bag, topics=["/{id}"]) == {"other_epoch": 1}


def test_a_pause_of_the_recording_is_no_fault_of_the_clock(tmp_path):
    times = [t + 600 * (t > 1) for t in TENTHS]
    bag = bag_of(tmp_path, times, a=[(5 + t, (10 * t, 0)) for t in times])
    assert (replayed(bag, 300), findings(bag)) == ([{}], {"gap": 1})


def test_a_unit_of_time_that_makes_the_motion_absurd(tmp_path, caplog):
    (tmp_path / "t.csv").write_text(
        "time,id,x,y\n" + "".join(f"{k / 60},a,{15 * k},0\n" for k in range(30))
    )
    assert "time_unit" in findings(tmp_path / "t.csv")
    assert "--column 'time=time:min'" in caplog.text
    assert not findings(tmp_path / "t.csv", columns=["time=time:min"])


def test_topics_whose_stamps_do_not_line_up_give_few_snapshots(tmp_path):
    topics = {f"v{n}": [(5 + t + n / 1000, (10 * t, n)) for t in TENTHS] for n in range(100)}
    bag = bag_of(tmp_path, **topics)
    steps = replayed(bag, topics=["/{id}"])
    assert len(steps) == 41
    assert steps[:40] == replayed(bag, *TENTHS, topics=["/{id}"])
