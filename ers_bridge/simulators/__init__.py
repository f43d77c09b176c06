"""Finds, builds for and starts the simulators that users install: OMNeT++'s, and their own."""

from ._install import FRAMEWORKS as FRAMEWORKS, Install as Install
from ._radio import SimulatedRadio as SimulatedRadio, Surroundings as Surroundings

SIMULATED = (*FRAMEWORKS, "external")  # the radios that run in a process of their own
