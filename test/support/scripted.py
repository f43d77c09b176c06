"""The real session and server, on vehicles and packets that a test writes down."""

import tempfile
from pathlib import Path
from types import SimpleNamespace

from ers_bridge.core import Counters, Settings, Snapshot, screened
from ers_bridge.engine import Mobility, Setup, StepInput
from ers_bridge.protocol import Server, StepTiming
from ers_bridge.recording import file_observers


def snapshot(vehicles, stamp=0.0, frame="map", types=None, sizes=None):
    """`vehicles` maps ids to x, y, z, yaw, speed and yaw rate; those left out are 0."""
    return Snapshot.of(
        round(stamp * 1e9),
        frame,
        list(vehicles),
        [(*pose, *[0.0] * (6 - len(pose))) for pose in vehicles.values()],
        types=[(types or {}).get(name, "") for name in vehicles],
        sizes=[(sizes or {}).get(name, (0, 0, 0)) for name in vehicles],
    )


class ScriptedFeed(Mobility):
    def __init__(self, script, packets, until, received):
        self._script = script
        self._packets = sorted(packets)
        self._until = until
        self._received = received

    def step(self, time_ns, commands):
        finished = self._until is not None and time_ns > round(self._until * 1e9)
        time = self._until if finished else time_ns / 1e9
        scene = self._script(time)
        if isinstance(scene, StepInput):
            return scene
        if isinstance(scene, dict):
            scene = snapshot(scene, time)
        due = [packet for packet in self._packets if packet.made_ns <= time_ns]
        del self._packets[: len(due)]
        return StepInput(screened(scene, Counters("script")), 0, finished=finished, packets=due)

    def deliver(self, receptions):
        self._received.extend(receptions)


def setup(script, *, packets=(), until=None, received=None, observers=(), **settings):
    """`script(seconds)` returns a dict for snapshot(), a Snapshot or a StepInput.

    `packets` are ers_bridge.radio.Packet, past `until` the feed is finished, and the
    list `received` collects the receptions.
    """
    received = [] if received is None else received
    settings = Settings(**{k: str(v) if isinstance(v, Path) else v for k, v in settings.items()})
    observers = [*file_observers(settings), *observers]
    return Setup(lambda run: ScriptedFeed(script, packets, until, received), settings, observers)


class Stepped(StepTiming):
    """It also has the attributes of its run, and a step has the packets that it handed over."""

    def __getattr__(self, name):
        return getattr(self.run, name)

    def step(self, *arguments):
        return SimpleNamespace(**vars(super().step(*arguments)), transmissions=self.sent)


def run(script, *, radio=False, seed=None, **options):
    return Stepped(setup(script, **options), name="test", seed=seed, packets=radio)


def serve(script, *, port=0, token="", **options):
    """Return a server to use in a `with`; its `port` is known at once."""
    if token:
        with tempfile.NamedTemporaryFile("w", encoding="utf-8") as file:
            print(token, file=file, flush=True)
            return serve(script, port=port, token_file=file.name, **options)
    return Server(setup(script, port=port, **options))


def name_of(behaviour):
    return f"{behaviour.__module__}:{behaviour.__qualname__}"
