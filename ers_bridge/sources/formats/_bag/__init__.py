"""Reads the vehicles and packets of a bag."""

from ._choice import ChoiceNeeded as ChoiceNeeded, usable_topics as usable_topics
from ._reader import read_bag as read_bag
