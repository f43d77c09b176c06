"""Compares Veins with the built-in 802.11p on the road of highway.py, at a light and a heavy load.

It needs OMNeT++ and Veins. Run it as `python validation/two_radios.py`.
"""

import tempfile
from pathlib import Path

from highway import Setting, simulated

SETTINGS = (Setting(0.06, 6, 10, 23, 190), Setting(0.12, 6, 25, 23, 190))
SEEDS = 2

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        both = [simulated(SETTINGS, SEEDS, Path(folder), radio) for radio in ("veins", "80211p")]
    print("| setting | mean difference | largest | busy ratio, Veins | built in |")
    print("| --- | ---: | ---: | ---: | ---: |")
    for setting in SETTINGS:
        veins, ours = (curves[setting] for curves in both)
        points = 100 * (veins.pdr - ours.pdr)
        worst = abs(points).argmax()
        print(
            f"| {setting} | {abs(points).mean():.1f} | {points[worst]:+.1f} at"
            f" {ours.distances_m[worst]:.0f} m | {veins.busy_ratio:.3f} | {ours.busy_ratio:.3f} |"
        )
