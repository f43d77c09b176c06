"""The radio channel: what a signal loses between two antennas."""

from ._buildings import Buildings as Buildings
