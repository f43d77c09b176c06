"""The channel's keys, which stand under `radio` in a scenario."""

from __future__ import annotations

from dataclasses import dataclass

from ..core import SettingsTable, setting
from ._path_loss import PATH_LOSSES, keys_of
from ._vehicles import ANTENNA_HEIGHT_M


@dataclass(frozen=True)
class ChannelSettings(SettingsTable):
    """The keys are in two groups, since a simulator may take `channel` but not `obstacles`."""

    path_loss: str = setting(
        "winner_b1", "The path-loss model.", "channel", choices=tuple(PATH_LOSSES)
    )
    path_loss_exponent: float = setting(2.7, "Of log_distance.", "channel", limits=(1, 10))
    antenna_height_m: float = setting(
        ANTENNA_HEIGHT_M,
        "Of winner_b1 and two_ray, for all stations. Among buildings, no antenna is lower.",
        "channel",
        limits=(0.01, 1000),
    )
    environment_height_m: float = setting(
        0.5, "Of winner_b1: it is taken off the antennas' height.", "channel", limits=(0, 1000)
    )
    shadowing_db: float = setting(
        3.0, "The standard deviation of log-normal shadowing.", "channel", limits=(0, 20)
    )
    nakagami_m: float | None = setting(
        None, "The shape of Nakagami fading; 1 is Rayleigh's.", "channel", limits=(0.5, 1000)
    )
    buildings: str = setting("", "A SUMO .poly.xml file of buildings.", "obstacles", is_path=True)
    wall_db: float = setting(9.0, "The loss for each wall.", "obstacles", limits=(0, 1000))
    building_db_per_m: float = setting(
        0.4, "The loss for each metre inside a building.", "obstacles", limits=(0, 1000)
    )

    @property
    def headroom_db(self) -> float:
        """Shadowing and fading hardly ever lift a signal further above its mean."""
        return 4 * self.shadowing_db + (10 if self.nakagami_m else 0)

    def why_unused(self, key: str) -> str | None:
        """Return why a key has no effect on this channel, or None."""
        if key == "antenna_height_m" and self.buildings:
            return None
        users = [name for name in PATH_LOSSES if key in keys_of(name)]
        if users and self.path_loss not in users:
            return f"the path loss {self.path_loss} does not use it; {' and '.join(users)} would"
        if key in ("wall_db", "building_db_per_m") and not self.buildings:
            return "it has no effect without radio.buildings"
        return None
