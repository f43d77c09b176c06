"""Finds, builds for and starts the simulators that users install: OMNeT++ with Veins."""

from ._install import Install as Install
from ._veins import VeinsRadio as VeinsRadio

SIMULATED = ("veins",)  # the radios that OMNeT++ runs
