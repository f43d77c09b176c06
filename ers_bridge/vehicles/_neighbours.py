"""A table of the neighbours whose beacons arrive."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

from ..ers import seconds
from ..radio import Reception
from ._awareness import AWARENESS_CHANNEL, read_beacon
from ._lazy_table import LazyTable


class Neighbour(NamedTuple):
    """What a neighbour's last beacon told, and when and how strongly it arrived."""

    x: float
    y: float
    yaw: float
    speed_mps: float
    heard_ns: int
    rssi_dbm: float


def _refreshing(method: Any) -> Any:
    def read(self: _Neighbours, *arguments: Any) -> Any:
        self.refresh()
        return method(self, *arguments)

    return read


class _Neighbours(dict[str, Neighbour]):
    """A dict that is brought up to date before it is read, so that a user may keep it."""

    __slots__ = ("refresh",)
    refresh: Callable[[], None]

    __contains__, __getitem__, __iter__, __len__, __eq__, __ne__, __repr__ = map(
        _refreshing,
        (
            *(dict.__contains__, dict.__getitem__, dict.__iter__, dict.__len__),
            *(dict.__eq__, dict.__ne__, dict.__repr__),
        ),
    )
    copy, get, items, keys, values = map(
        _refreshing, (dict.copy, dict.get, dict.items, dict.keys, dict.values)
    )

    def __reduce__(self) -> Any:
        return dict, (list(self.items()),)


class NeighbourTable(LazyTable):
    """Keeps in `neighbours`, by id, the vehicles whose beacon arrived within `lifetime_ns`."""

    lifetime_ns = seconds(3.0)

    def __init__(self) -> None:
        self.neighbours = _Neighbours()
        self.neighbours.refresh = self._refresh
        self._refreshed = (-1, -1)
        if type(self).on_packet is NeighbourTable.on_packet:
            self._hear_lazily(self.lifetime_ns)

    def on_packet(self, reception: Reception) -> None:
        if reception.channel == AWARENESS_CHANNEL and (told := read_beacon(reception.payload)):
            neighbour = Neighbour(*told, reception.arrived_ns, reception.rssi_dbm)
            self.neighbours[reception.sender] = neighbour

    def _refresh(self) -> None:
        world = self._vehicle.world
        if (moment := (world.model.time, world.inbox.delivered_ns)) != self._refreshed:
            self._refreshed = moment
            self._catch_up()
            oldest_ns = world.model.time - self.lifetime_ns
            for name, neighbour in list(self.neighbours.items()):
                if neighbour.heard_ns <= oldest_ns:
                    del self.neighbours[name]
