"""The readers of bags, SUMO's floating-car data and CSV."""

from ._bag_choice import ChoiceNeeded as ChoiceNeeded, usable_topics as usable_topics
from ._buildings import read_buildings as read_buildings
from ._open import open_source as open_source
