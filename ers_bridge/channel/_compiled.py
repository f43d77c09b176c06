"""The channel and the lines of sight of src/channel."""

from __future__ import annotations

import importlib

import numpy as np

from ..core import BridgeError, Table
from ._buildings import Buildings
from ._path_loss import path_loss
from ._settings import ChannelSettings
from ._vehicles import Antennas, Vehicles


def why_not_compiled() -> str:
    """Return what to install if this install lacks the compiled module, or else nothing."""
    try:
        importlib.import_module("ers_bridge._native")
    except ImportError as error:
        return (
            f"it is compiled, and this install lacks it ({error}). Install a C++17 compiler and"
            " Python's headers (apt install g++ python3-dev), and then ers_bridge again with"
            " `pip install --force-reinstall --no-cache-dir .`"
        )
    return ""


class Channel:
    """A compiled radio takes `native`. A signal whose mean is below `floor_dbm` is left out."""

    def __init__(
        self,
        settings: ChannelSettings,
        frequency_ghz: float,
        floor_dbm: float,
        buildings: Buildings,
    ) -> None:
        from ers_bridge import _native

        self.native = _native.Channel(
            path_loss=path_loss(settings, frequency_ghz),
            shadowing_db=settings.shadowing_db,
            nakagami_m=settings.nakagami_m or 0,
            floor_dbm=floor_dbm,
            buildings=buildings.prisms,
            wall_db=settings.wall_db,
            metre_db=settings.building_db_per_m,
        )
        self._antennas = Antennas(settings.antenna_height_m, buildings) if buildings else None

    def place(self, placements: Table, vehicles: Vehicles) -> None:
        """Only obstacles need the table of vehicles, so it is not made without them."""
        table = self._antennas.table(vehicles).tobytes() if self._antennas else b""
        self.native.place(placements.tobytes(), table)


class LineOfSight:
    def __init__(self, buildings: Buildings) -> None:
        if reason := why_not_compiled():
            raise BridgeError("radio", f"a sensor cannot look past buildings: {reason}")
        from ers_bridge import _native

        self._native = _native.Buildings(buildings.prisms)

    def is_blocked(self, viewer: Table, targets: Table) -> Table:
        """Tell for each target whether a wall or a roof hides it. Both are rows of VEHICLE."""
        return np.frombuffer(self._native.walls_between(viewer.tobytes(), targets.tobytes()), bool)
