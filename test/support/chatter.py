"""Random behaviours, and what one plain event list makes of them."""

import heapq
import itertools
import random

from ers_bridge.ers import now
from ers_bridge.vehicles import Behaviour

from .scenarios import MS, at


class Chatter:
    """Random logic that sends, sets timers and changes what it listens to, on a coarse grid."""

    def __init__(self, seed, name, host, log):
        self._draws, self._name, self._host, self._log = (
            random.Random(f"{seed}{name}"),
            name,
            host,
            log,
        )
        self._budget = 25

    def start(self):
        self._host.listen(*self._draws.sample("xy", self._draws.randrange(3)))
        self._host.after(self._draws.randrange(5) * MS, self.act)

    def act(self, what=None):
        self._log.append((self._host.time(), self._name, what))
        draws, self._budget = self._draws, self._budget - 1
        if self._budget < 0:
            return
        if draws.random() < 0.6:
            self._host.send(f"{self._name}{self._budget}".encode(), draws.choice("xy"))
        if draws.random() < 0.4:
            self._host.listen(*draws.sample("xy", draws.randrange(3)))
        if what is None:
            self._host.after(draws.choice([0, 1, 2, 7, 30]) * MS, self.act)


def on_one_event_list(seed, stack_ns, radio_ns, end_ns):
    """Two vehicles, with no turns. At one instant the timers come first, then all receptions."""
    log, timers, flying, order, clock = [], [], [], itertools.count(), [0]

    class Host:
        def __init__(self, name):
            self.name, self.logic = name, Chatter(seed, name, self, log)

        def time(self):
            return clock[0]

        def listen(self, *channels):
            self.channels = channels

        def after(self, delay, function):
            heapq.heappush(timers, (clock[0] + delay, next(order), function))

        def send(self, payload, channel):
            other = hosts[self.name == "a"]
            heapq.heappush(
                flying, (clock[0] + stack_ns + radio_ns, next(order), other, channel, payload)
            )

    hosts = [Host("a"), Host("b")]
    for host in hosts:
        host.logic.start()
    while queues := [queue for queue in (timers, flying) if queue and queue[0][0] <= end_ns]:
        queue = min(queues, key=lambda one: one[0][0])
        clock[0], _, *event = heapq.heappop(queue)
        if queue is timers:
            event[0]()
            continue
        due = [event]
        while flying and flying[0][0] == clock[0]:
            due.append(heapq.heappop(flying)[2:])
        for host, channel, payload in [one for one in due if one[1] in one[0].channels]:
            if channel in host.channels:
                host.logic.act(payload)
    return log


def chatterer(seed, log):
    """Return a behaviour that runs Chatter."""

    class Host(Behaviour):
        time = staticmethod(now)

        def on_spawn(self):
            self.logic = Chatter(seed, self.vehicle_id, self, log)
            self.logic.start()

        def after(self, delay, function):
            at(now() + delay, function)

        def send(self, payload, channel):
            self.send_packet(payload, channel=channel)

        def on_packet(self, reception):
            self.logic.act(reception.payload)

    return Host
