"""SUMO's persons, which a trace lists among its vehicles."""

import numpy as np

from ...core import Counters, Settings
from ..poses import Block, taken
from ._samples import Names, Samples

PERSON = "person"  # their type
# A person may have the id of a vehicle, so a reader puts this before it. No real id has a NUL.
PERSON_MARK = "\0"


class Persons:
    """Tells persons from vehicles. Made after the last sample, it takes the mark off their ids."""

    def __init__(self, samples: Samples, counters: Counters, settings: Settings) -> None:
        self._counters, self._are_wanted = counters, settings.persons is not False
        self._is_person = np.array([name.startswith(PERSON_MARK) for name in samples.ids], bool)
        names = Names()
        for marked, number in samples.ids.items():
            name = marked.removeprefix(PERSON_MARK)
            while name != marked and (name in samples.ids or name in names):
                name = f"{PERSON}:{name}"
            names[name] = number
        samples.ids = names

    def on_foot(self, block: Block) -> Block:
        """Leave out the passengers, whom SUMO puts at the very place of their vehicle."""
        persons = self._is_person[block["vehicle"]]
        if not persons.any():
            return block
        if not self._are_wanted:
            text = "persons are left out; --persons takes them as vehicles"
            self._counters.note("person", text, int(persons.sum()))
            return taken(block, ~persons)
        places = np.rec.fromarrays([block[name] for name in ("stamp", "x", "y")])
        place = np.unique(places, return_inverse=True)[1]
        return taken(block, ~(persons & np.isin(place, place[~persons])))
