import math

import numpy as np
import pytest
from hypothesis import given, strategies as st

from ers_bridge.core import Counters, Snapshot, SourceError, _ids, merged, screened, wrapped
from ers_bridge.engine import StepInput
from support.scripted import run, snapshot

STEP = 100_000_000
NAMES = ["a", "b", "c", "a.b[0]", "車", "x" * 8, "x" * 9, "x" * 255]
scenes = st.lists(
    st.dictionaries(st.sampled_from(NAMES), st.tuples(st.sampled_from([0.0, 1.5, math.nan]))),
    max_size=8,
)


def present(step):
    ids = [name.decode() for name in step.snapshot.ids]
    return dict(zip(ids, step.snapshot.poses[:, 0].tolist(), strict=True))


def check_against_sets(scenes):
    session = run(lambda time: scenes[round(time * 10)])
    told, handles = {}, {}
    for number, scene in enumerate(scenes):
        step = session.step(number * STEP)
        expected = {name: told.get(name) if math.isnan(x) else x for name, (x,) in scene.items()}
        expected = {name: x for name, x in expected.items() if x is not None}
        assert present(step) == expected
        assert sorted(step.despawned) == sorted(told.keys() - expected.keys())
        assert [one.id for one in step.spawned] == [name for name in expected if name not in told]
        assert not {one.handle for one in step.spawned} & {handles[name] for name in told}
        handles |= {one.id: one.handle for one in step.spawned}
        assert step.handles.tolist() == [handles[name] for name in expected]
        told = expected


@given(scenes)
def test_each_step_is_the_difference_from_what_was_told(scenes):
    check_against_sets(scenes)


@given(scenes)
def test_ids_whose_hashes_collide_are_told_apart(scenes):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(_ids, "_hashes", lambda ids: np.char.str_len(ids).astype(np.uint64) % 3)
        check_against_sets(scenes)


def test_after_a_jump_everyone_leaves_and_joins():
    scene = snapshot({"a": (1,)})
    session = run(lambda time: StepInput(scene, restarts_all=time > 0))
    session.step(0)
    step = session.step(STEP)
    assert (step.despawned, [one.id for one in step.spawned]) == (["a"], ["a"])


def test_bad_vehicles_are_counted_and_the_rest_is_served(caplog):
    ids = ["a", "", "a", "x" * 256, "b", "c"]
    poses = [(x, 0, 0, 0, 0, 0) for x in (1, 2, 3, 4, math.inf, 6)]
    counters = Counters("/poses")
    for _ in range(50):
        clean = screened(Snapshot.of(0, "map", ids, poses), counters)
    assert present(run(lambda time: StepInput(clean)).step(0)) == {"a": 1, "c": 6}
    kinds = ("empty_id", "bad_text", "duplicate_id", "non_finite")
    assert counters.counts() == dict.fromkeys(kinds, 50)
    assert len(caplog.records) == len(kinds)


def test_of_an_id_on_two_sources_the_first_wins(caplog):
    first, second = snapshot({"a": (1,)}, 5), snapshot({"longer_name": (2,), "a": (3,)}, 4)
    whole = merged([(first, Counters("/one")), (second, Counters("/two"))])
    assert whole.ids.tolist() == [b"a", b"longer_name"]
    assert (whole.poses[:, 0].tolist(), whole.stamp_ns) == ([1, 2], 4 * 10**9)
    assert "/two: vehicle 'a' is on /one too" in caplog.text


def test_frames_are_never_mixed():
    parts = [(snapshot({name: ()}, frame=name), Counters(f"/{name}")) for name in ("map", "odom")]
    with pytest.raises(SourceError, match="/map is in 'map', /odom is in 'odom'"):
        merged(parts)


@given(st.floats(-100, 100))
def test_angles_wrap_into_the_half_open_interval(angle):
    assert -math.pi < wrapped(angle) <= math.pi
    assert math.isclose(math.cos(wrapped(angle) - angle), 1)
    assert wrapped(angle) == angle or not -math.pi < angle <= math.pi


def test_the_fingerprint_follows_the_vehicles_and_not_their_stamps():
    def fingerprint(scene, stamp=0.0, **more):
        session = run(lambda time: snapshot(scene, stamp + time, **more))
        session.step(0)
        session.step(STEP)
        return session.fingerprint

    same = fingerprint({"a": (1,)})
    assert fingerprint({"a": (1,)}, stamp=1e9) == same
    assert fingerprint({"a": (math.nextafter(1, 2),)}) != same
    assert fingerprint({"b": (1,)}) != same
    assert fingerprint({"a": (1,)}, types={"a": "bus"}) != same
