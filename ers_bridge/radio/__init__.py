"""The seam between a run and the radio that carries its packets."""

from ._interface import KEEP_NS as KEEP_NS, RadioInterface as RadioInterface
from ._packets import (
    Packet as Packet,
    RadioReport as RadioReport,
    Reception as Reception,
    Transmission as Transmission,
    overflow as overflow,
)
from ._refusals import REFUSALS as REFUSALS, packet_warnings as packet_warnings
