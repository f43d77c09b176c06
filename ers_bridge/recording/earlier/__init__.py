"""All that is needed for the recordings and golden files of versions 1 and 2, and only for them."""

from ._files import upgraded_session as upgraded_session, upgraded_step as upgraded_step
from ._runs import (
    LAST_VERSION as LAST_VERSION,
    SOURCE_DEFAULTS as SOURCE_DEFAULTS,
    EveryReceptionAnEvent as EveryReceptionAnEvent,
    as_released as as_released,
)
