"""Makes the radio that a scenario names."""

from collections.abc import Sequence

from ..core import Floats
from ._ideal import IdealRadio
from ._ieee80211p import Ieee80211pRadio
from ._seam import Radio
from ._settings import RadioSettings


def open_radio(settings: RadioSettings, timestep: float, buildings: Sequence[Floats] = ()) -> Radio:
    if settings.model == "ideal":
        return IdealRadio(settings, timestep)
    return Ieee80211pRadio(settings, timestep, buildings)
