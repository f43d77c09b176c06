"""Small scenarios of standing vehicles, whose every packet a test writes down."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from ers_bridge import study
from ers_bridge.ers import LocalEvent, now, schedule_local_event
from ers_bridge.vehicles import Behaviour

US, MS = 1000, 1_000_000


@dataclass
class Call(LocalEvent):
    function: Any

    def on_event(self):
        self.function()


def at(time_ns, function):
    schedule_local_event(time_ns - now(), Call(function))


def standing(**places):
    """A place is x, or x, y and z."""
    points = {name: one if isinstance(one, tuple) else (one,) for name, one in places.items()}
    return [
        {"id": name, "y": 0} | dict(zip("xyz", point, strict=False))
        for name, point in points.items()
    ]


def send(time_ns, sender, size=190, **options):
    return time_ns, sender, size, options


class Exchange(NamedTuple):
    results: study.Results
    heard: list

    @property
    def pairs(self):
        return [one.sender + one.receiver for one in self.heard]

    @property
    def losses(self):
        """Map each cause to how many it cost."""
        counts = {k[5:]: v.sum() for k, v in self.results.delivery.items() if k.startswith("lost_")}
        return {cause: count for cause, count in counts.items() if count}

    @property
    def refused(self):
        return self.results.summary["packets"]["refused"]


def exchange(places, plan, *, output=None, radio=None, **keys):
    """Run the planned packets. By default the radio is 80211p with no shadowing and no delays."""
    heard = []

    class Planned(Behaviour):
        def on_spawn(self):
            for time_ns, sender, size, options in plan:
                if sender == self.vehicle_id and time_ns >= now():
                    at(time_ns, lambda s=size, o=options: self.send_packet(bytes(s), **o))

        def on_packet(self, reception):
            assert now() == reception.arrived_ns
            heard.append(reception)

    radio = {"stack_delay_s": 0, "edge_spread_s": 0} | (radio or {})
    if radio.get("model", "80211p") == "80211p":
        radio.setdefault("shadowing_db", 0)
    scenario = {"fixed": standing(**places), "duration_s": 1, "radio": radio}
    scenario |= {"behaviours": {"plan": {"use": Planned}}} | keys
    results = study.run(scenario, output)
    counts = results.summary["packets"]
    assert counts["offered"] == counts["sent"] + sum(counts["refused"].values())
    return Exchange(results, heard)


def rows(table, *columns):
    return list(zip(*(table[name].tolist() for name in columns), strict=True))


def write_trace(path, script, times, types=None):
    """`script(seconds)` maps ids to x and y."""
    lines = [
        f"{time},{name},{(types or {}).get(name, 'car')},{x},{y}"
        for time in times
        for name, (x, y) in script(time).items()
    ]
    path.write_text("\n".join(["time,id,type,x,y", *lines, ""]), encoding="utf-8")
    return path


def relay_times(wait_ns, **keys):
    """Eleven cars pass a warning on in turn. Return when each heard it, from the first's start."""
    times, start_ns = [], 95 * MS + 123

    class Relay(Behaviour):
        def on_spawn(self):
            self.number = int(self.vehicle_id[3:])
            if self.number == 0:
                at(start_ns + wait_ns, self.relay)

        def relay(self):
            self.send_packet(bytes([self.number]) * 190)

        def on_packet(self, reception):
            if reception.payload[0] == self.number - 1:
                times.append(now() - start_ns)
                at(now() + wait_ns, self.relay)

    cars = standing(**{f"car{n}": 50 * n for n in range(11)})
    study.run({"fixed": cars, "duration_s": 0.5, "behaviours": {"relay": {"use": Relay}}} | keys)
    return times
