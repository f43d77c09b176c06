"""A reader for `format`, which makes traffic from the few numbers in a JSON file."""

import json
import random
from collections.abc import Iterator
from pathlib import Path

_LANES = {-5.25: 25, -1.75: 33, 1.75: -33, 5.25: -25}  # y in metres, and the speed in m/s


def rows(path: Path) -> Iterator[dict[str, object]]:
    road, chance = json.loads(path.read_bytes()), random.Random(1)
    for number in range(round(road["length_km"] * road["cars_per_km"])):
        y, speed = chance.choice(list(_LANES.items()))
        x = chance.uniform(0, 1000 * road["length_km"])
        for step in range(round(10 * road["seconds"]) + 1):
            yield {"id": f"car{number}", "time_s": step / 10, "x": x + speed * step / 10, "y": y}
