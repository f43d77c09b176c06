"""Places stations on a channel with no radio, and reads the loss of their links."""

from typing import NamedTuple

import numpy as np

from ers_bridge.channel import Buildings, Channel, ChannelSettings, Prism, Vehicles
from ers_bridge.core import Snapshot, draw
from ers_bridge.radio import PLACEMENT


class At(NamedTuple):
    x: float
    y: float = 0
    z: float = 0
    type: str = "car"
    yaw: float = 0
    size: tuple = (0, 0, 0)
    equipped: bool = True


def house(west, east, top_m=None, half=10):
    corners = [(west, -half), (east, -half), (east, half), (west, half)]
    return [Prism([corners], top_m=top_m)]


class Links:
    """A station's number is its place in the list. Those of type rsu are fixed units."""

    def __init__(self, *vehicles, buildings=(), floor_dbm=-250, frequency_ghz=5.9, **keys):
        settings = ChannelSettings(**{"shadowing_db": 0} | keys)
        self.channel = Channel(settings, frequency_ghz, floor_dbm, Buildings(buildings))
        self.place(*vehicles)

    def place(self, *vehicles, seed=0):
        ids = [f"v{row}" for row in range(len(vehicles))]
        poses = [(at.x, at.y, at.z, at.yaw, 0, 0) for at in vehicles]
        types, sizes = [at.type for at in vehicles], [at.size for at in vehicles]
        snapshot = Snapshot.of(0, "", ids, poses, types=types, sizes=sizes)
        self.placements = placements = np.zeros(len(ids), PLACEMENT)
        placements["station"] = placements["row"] = np.arange(len(ids))
        placements["key"] = [draw(seed, name) for name in ids]
        placements["place"] = snapshot.poses[:, :3]
        fixed = {name for name, kind in zip(ids, types, strict=True) if kind == "rsu"}
        equipped = np.array([at.equipped for at in vehicles], bool)
        self.channel.place(placements[equipped], Vehicles(snapshot, fixed))

    def losses(self, sender=0, frame_key=0):
        """Return the loss in dB to each vehicle, with inf for one that gets no signal."""
        signals = self.channel.signals(self.placements[sender], 0, frame_key)
        losses = np.full(len(self.placements), np.inf)
        losses[signals["station"]] = -10 * np.log10(signals["milliwatts"].astype(float))
        return losses

    def state(self, sender=0, receiver=1):
        return self.channel.link_states([sender], [receiver])[0]
