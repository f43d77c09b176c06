"""Writes traffic.csv and buildings.poly.xml: a town of 3 by 3 blocks, with cars around each."""

import csv
import itertools
import math
import random
from pathlib import Path

BLOCKS, BLOCK_M, STREET_M, LANE_M = 3, 150, 20, 3.5
CARS_A_BLOCK, SECONDS = 16, 5

here, chance = Path(__file__).parent, random.Random(1)
corners = [(BLOCK_M * x, BLOCK_M * y) for x, y in itertools.product(range(BLOCKS), repeat=2)]
side_m = BLOCK_M - LANE_M

with (here / "buildings.poly.xml").open("w") as file:
    near, far = STREET_M / 2, BLOCK_M - STREET_M / 2
    print("<additional>", file=file)
    for number, (x, y) in enumerate(corners):
        outline = [(near, near), (far, near), (far, far), (near, far)]
        shape = " ".join(f"{x + east},{y + north}" for east, north in outline)
        print(f'<poly id="block{number}" type="building" shape="{shape}"/>', file=file)
    print("</additional>", file=file)

# Each car turns right at every corner, so no two paths cross. Those of a block share a speed.
cars = []
for corner in corners:
    speed = chance.uniform(8, 14)
    slots = chance.sample(range(0, int(4 * side_m) - 10, 10), CARS_A_BLOCK)
    cars += [(corner, start_m, speed) for start_m in slots]

with (here / "traffic.csv").open("w", newline="") as file:
    table = csv.writer(file)
    table.writerow(["time_s", "id", "type", "x", "y", "yaw", "speed"])
    for step in range(10 * SECONDS + 1):
        for number, ((x, y), start_m, speed) in enumerate(cars):
            side, along = divmod((start_m + speed * step / 10) % (4 * side_m), side_m)
            places = [(0, along), (along, side_m), (side_m, side_m - along), (side_m - along, 0)]
            east, north = (round(metres + LANE_M / 2, 2) for metres in places[int(side)])
            yaw = round(math.pi / 2 * (1 - side), 4)
            table.writerow([step / 10, f"car{number}", "car", x + east, y + north, yaw, speed])
