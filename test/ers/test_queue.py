"""The kernel's queue against a list that is sorted anew for every event."""

import gc
import itertools
import tracemalloc
from dataclasses import dataclass

from hypothesis import given, settings, strategies as st

from ers_bridge import ers

SIMULATORS = 3
small = st.integers(0, 4)
place = st.integers(0, SIMULATORS - 1)


def actions(children):
    """What an event does: each scheduled event carries further actions."""
    return st.lists(
        st.one_of(
            st.tuples(st.just("local"), small, st.integers(-1, 1), children),
            st.tuples(st.just("sync"), small, place, children),
            st.tuples(st.just("delay"), st.integers(0, 50), small),
            st.tuples(st.just("cancel"), st.integers(0, 50)),
        ),
        max_size=4,
    ).map(tuple)


scripts = st.recursive(st.just(()), actions, max_leaves=12)
programs = st.lists(
    st.one_of(
        st.tuples(st.just("act"), place, actions(scripts)),
        st.tuples(st.just("act"), place, actions(scripts)),
        st.tuples(st.just("run"), small),
        st.tuples(st.just("renew"), place),
    ),
    max_size=25,
)


class Naive:
    def __init__(self):
        self.time, self.log, self.pending = 0, [], []
        self.owned = [[] for _ in range(SIMULATORS)]
        self.orders, self.numbers = itertools.count(), itertools.count()

    def act(self, who, script):
        for kind, first, *rest in script:
            if kind in ("local", "sync"):
                target = who if kind == "local" else rest[0]
                if kind == "sync" and target == who:
                    continue
                rank = [self.time + first, rest[0] if kind == "local" else 0, next(self.orders)]
                event = (rank, next(self.numbers), who, target, rest[1])
                self.pending.append(event)
                self.owned[who].append(event)
            elif self.owned[who]:
                event = self.owned[who][first % len(self.owned[who])]
                self.log.append((kind, event in self.pending))
                if event in self.pending and kind == "cancel":
                    self.pending.remove(event)
                elif event in self.pending:
                    event[0][0] += rest[0]
                    event[0][2] = next(self.orders)

    def run(self, until):
        while self.pending and sorted(self.pending)[0][0][0] <= until:
            self.pending.sort()
            rank, number, _, target, script = self.pending.pop(0)
            self.time = rank[0]
            self.log.append((self.time, number, target))
            self.act(target, script)
        self.time = until

    def renew(self, who):
        self.pending = [event for event in self.pending if who not in event[2:4]]
        self.owned[who] = []


class Real:
    def __init__(self):
        self.model, self.log, self.numbers = ers.Model(), [], itertools.count()
        self.simulators, self.owned = {}, {}
        for who in range(SIMULATORS):
            self.add(who)
        real = self

        @dataclass
        class Local(ers.LocalEvent):
            number: int
            who: int
            script: tuple

            def on_event(self):
                assert ers.current_submodel() is real.simulators[self.who].submodel
                real.log.append((ers.now(), self.number, self.who))
                real.act(self.who, self.script)

        @dataclass
        class Sync(ers.SyncEvent):
            number: int
            who: int
            script: tuple
            on_target_side = Local.on_event

        self.local, self.sync = Local, Sync

    def add(self, who):
        new = self.model.add_simulator(str(who))
        for other in self.simulators.values():
            self.model.add_dependency(new, other)
            self.model.add_dependency(other, new)
        self.simulators[who], self.owned[who] = new, []

    def act(self, who, script):
        keys = self.owned[who]
        for kind, first, *rest in script:
            if kind == "local":
                event = self.local(next(self.numbers), who, rest[1])
                keys.append(ers.schedule_local_event(first, event, priority=rest[0]))
            elif kind == "sync" and rest[0] != who:
                event = self.sync(next(self.numbers), *rest)
                keys.append(ers.schedule_sync_event(first, self.simulators[rest[0]].id, event))
            elif kind == "delay" and keys:
                self.log.append((kind, ers.delay_event(keys[first % len(keys)], rest[0])))
            elif kind == "cancel" and keys:
                self.log.append((kind, ers.cancel_event(keys[first % len(keys)])))


@settings(max_examples=300)
@given(programs)
def test_any_program_runs_as_on_a_sorted_list(program):
    naive, real = Naive(), Real()
    for kind, first, *rest in [*program, ("run", 10_000)]:
        if kind == "act":
            naive.act(first, rest[0])
            with real.simulators[first].enter():
                real.act(first, rest[0])
        elif kind == "run":
            naive.run(naive.time + first)
            real.model.run_until(real.model.time + first)
        else:
            naive.renew(first)
            real.model.remove_simulator(real.simulators.pop(first))
            real.add(first)
        assert real.log == naive.log
        assert real.model.time == naive.time
        assert real.model.next_event_time() == min((e[0][0] for e in naive.pending), default=None)


@dataclass
class Note(ers.LocalEvent):
    log: list
    value: int

    def on_event(self):
        self.log.append(self.value)


def test_order_survives_the_clearing_of_dead_entries():
    model, log = ers.Model(), []
    with model.add_simulator("a").enter():
        keys = [ers.schedule_local_event(n * 7 % 1000, Note(log, n)) for n in range(1000)]
        for n, key in enumerate(keys):
            ers.cancel_event(key) if n % 4 else ers.delay_event(key, n)
    model.run()
    assert log == sorted(range(0, 1000, 4), key=lambda n: (n * 7 % 1000 + n, n))


def test_cancelled_and_delayed_events_do_not_pile_up():
    model = ers.Model()
    with model.add_simulator("a").enter():
        kept = ers.schedule_local_event(10**12, Note([], 0))
        tracemalloc.start()
        for _ in range(20_000):
            ers.cancel_event(ers.schedule_local_event(10**12, Note([], 0)))
            ers.delay_event(kept, 1)
        gc.collect()
        held = tracemalloc.get_traced_memory()[0]
        tracemalloc.stop()
    assert held < 50_000
    assert model.next_event_time() == 10**12 + 20_000
