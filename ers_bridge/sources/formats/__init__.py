"""The readers of bags and traces, and the writers of traces."""

from ._bag import ChoiceNeeded as ChoiceNeeded, usable_topics as usable_topics
from ._buildings import read_buildings as read_buildings
from ._export import EXPORTS as EXPORTS
from ._format import suffix_of as suffix_of
from ._open import open_source as open_source
