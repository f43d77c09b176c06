"""The base of the behaviours that keep a table of what they have heard."""

from __future__ import annotations

from ._behaviour import Behaviour


class LazyTable(Behaviour):
    """Its packets need not be events: it can get them all at once, when the table is read."""

    _place: int | None = None  # in the inbox
    _event_channels: tuple[str, ...] = ()

    def _hear_lazily(self, lifetime_ns: int, *event_channels: str) -> None:
        """From now on, only the packets on `event_channels` come as events."""
        self._place = self._vehicle.world.inbox.start_remembering(lifetime_ns)
        self._event_channels = event_channels
        Behaviour.listen(self, *event_channels)

    def _catch_up(self) -> None:
        if self._place is not None:
            world = self._vehicle.world
            heard, self._place = world.inbox.recall(self.vehicle_id, self._place, world.model.time)
            for reception in heard:
                if reception.channel not in self._event_channels:
                    self.on_packet(reception)
