import json
import math
import sys
from dataclasses import dataclass

import pytest

from ers_bridge import ers
from ers_bridge.core import BridgeError
from ers_bridge.vehicles import Behaviour
from support.scripted import run, snapshot

STEP = 100_000_000


@pytest.fixture
def drive(monkeypatch):
    """Runs a script for some steps, with behaviours that the test defines."""

    def start(script, steps, *kinds, **options):
        for kind in kinds:
            monkeypatch.setattr(sys.modules["support"], kind.__name__, kind, raising=False)
        session = run(script, behaviours=[f"support:{kind.__name__}" for kind in kinds], **options)
        for number in range(steps):
            session.step(number * STEP)
        session.close()
        return session

    return start


@dataclass
class Call(ers.LocalEvent):
    function: object

    def on_event(self):
        self.function()


def test_a_behaviour_hears_of_its_vehicle_only_when_something_happens(drive):
    heard = []

    class Listener(Behaviour):
        def note(self, *what):
            heard.append((ers.now() // STEP, self.vehicle_id, *what))

        def on_spawn(self):
            self.note("spawn", self.vehicle_type, self.vehicle_size, self.pose.x)

        def on_move(self, pose):
            self.note("move", pose.x)

        def on_despawn(self):
            self.note("despawn", self.pose.x)

        def on_finish(self):
            self.note("finish")

    scenes = [{"a": (1,)}, {"b": (7,), "a": (1,)}, {"a": (2,), "b": (7,)}, {"b": (7,)}]
    details = {"types": {"a": "bus"}, "sizes": {"a": (12, 2.5, 3)}}
    drive(lambda time: snapshot(scenes[round(time * 10)], **details), 4, Listener)
    assert heard == [
        (0, "a", "spawn", "bus", (12, 2.5, 3), 1),
        (1, "b", "spawn", "", (0, 0, 0), 7),
        (2, "a", "move", 2),
        (3, "a", "despawn", 2),
        (3, "b", "finish"),
    ]


@pytest.mark.parametrize(
    ("limits", "pose", "steps"),
    [
        ({"distance": 2.5}, lambda n: (0.6 * n, 0.8 * n), [3, 6, 9]),
        ({"speed": 1}, lambda n: (n, 0, 0, 0, 0.3 * n), [4, 8]),
        ({"heading": 0.45}, lambda n: (0, 0, 0, math.remainder(3 + 0.1 * n, math.tau)), [5]),
    ],
)
def test_thresholds_count_from_the_last_call(drive, limits, pose, steps):
    moved = []

    class Watcher(Behaviour):
        def on_spawn(self):
            self.watch_movement(**limits)

        def on_move(self, pose):
            moved.append(ers.now() // STEP)

    drive(lambda time: {"a": pose(round(time * 10))}, 10, Watcher)
    assert moved == steps


def test_timers_run_between_steps_and_end_with_the_vehicle(drive):
    ran = []

    class Timers(Behaviour):
        def on_spawn(self):
            keys = [
                ers.schedule_local_event(ers.seconds(after), Call(self.note))
                for after in (0.05, 0.06, 0.07, 0.2, 0.35)
            ]
            ers.cancel_event(keys[1])
            ers.delay_event(keys[2], ers.seconds(0.1))

        def note(self):
            ran.append((ers.now() / 1e9, self.pose.x))

    drive(lambda time: {"a": (round(time * 10),)} if time < 0.25 else {}, 6, Timers)
    assert ran == [(0.05, 0), (0.17, 1), (0.2, 2)]


def test_sync_events_cross_between_vehicles(drive):
    got = []

    @dataclass
    class Hello(ers.SyncEvent):
        sender: str = ""

        def on_sender_side(self):
            self.sender = Greeter.current().vehicle_id

        def on_target_side(self):
            got.append((ers.now(), self.sender, Greeter.current().vehicle_id))

    class Greeter(Behaviour):
        def on_spawn(self):
            if self.vehicle_id == "a":
                assert self.send_event("nobody", Hello()) is None
                self.send_event("b", Hello(), delay=5)
                self.send_event("leaves", Hello(), delay=2 * STEP)

    drive(lambda time: {"a": (), "b": ()} | ({} if time else {"leaves": ()}), 4, Greeter)
    assert got == [(5, "a", "b")]


def test_a_vehicles_stream_depends_on_the_seed_and_its_id_alone(drive):
    def draw(scene, **options):
        draws = {}

        class Dice(Behaviour):
            def on_spawn(self):
                draws[self.vehicle_id] = self.random.random()

        drive(lambda time: scene, 1, Dice, **options)
        return draws["a"]

    assert draw({"a": ()}, seed=1) == draw({"z": (), "a": (5,)}, seed=1) != draw({"a": ()}, seed=2)


@pytest.mark.parametrize("hook", ["__init__", "on_spawn", "on_move", "on_despawn", "on_finish"])
def test_a_failure_names_vehicle_time_and_traceback(drive, hook):
    def divide(self, *arguments):
        if self.vehicle_id == "b":
            _ = 1 / 0

    faulty = type("Faulty", (Behaviour,), {hook: divide})
    scenes = [{"a": ()}, {"a": (), "b": ()}, {"a": (), "b": (1,)}, {"a": ()}]
    time = {"on_move": 0.2, "on_despawn": 0.3}.get(hook, 0.1)
    with pytest.raises(BridgeError) as caught:
        drive(lambda time: scenes[round(time * 10)], 2 if hook == "on_finish" else 4, faulty)
    assert caught.value.code == "behaviour"
    assert f"vehicle 'b' failed at {time} s" in str(caught.value)
    assert "in divide" in str(caught.value)
    assert "ZeroDivisionError" in str(caught.value)


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("plain", "module:Class"),
        ("no_such_module:A", "PYTHONPATH"),
        ("json:Missing", "no attribute"),
        ("json:JSONDecoder", "no subclass"),
    ],
)
def test_a_bad_name_is_refused_at_the_start(name, reason):
    with pytest.raises(BridgeError, match=reason):
        run(dict, behaviours=[name])


def test_the_event_log_lists_what_ran_and_overwrites_nothing(drive, tmp_path):
    class Timer(Behaviour):
        def on_spawn(self):
            ers.schedule_local_event(7, Call(int))

    name, path = 'say "車"\n', tmp_path / "events.jsonl"
    path.write_text("earlier")
    drive(lambda time: {} if time else {name: ()}, 2, Timer, event_log=path)
    assert path.read_text() == "earlier"
    head, *lines = map(json.loads, (tmp_path / "events.2.jsonl").read_bytes().splitlines())
    assert head["data"] == {"version": 2, "seed": 0, "behaviours": ["support:Timer"]}
    assert [(one["time_ns"], one["kind"], one["event"], one["vehicle"]) for one in lines] == [
        (0, "local", "ApplyPoses", None),
        (0, "local", "ExchangeVehicles", None),
        (0, "sync", "Spawn", name),
        (7, "local", "Call", name),
        (STEP, "local", "ApplyPoses", None),
        (STEP, "sync", "Despawn", name),
        (STEP, "local", "ExchangeVehicles", None),
    ]
