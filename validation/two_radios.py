"""Compares Veins or INET with the built-in 802.11p, on the road of highway.py.

Run it as `python validation/two_radios.py [veins | inet]`. INET gets only the light load.
"""

import sys
import tempfile
from pathlib import Path

from highway import Setting, simulated

SETTINGS = (Setting(0.06, 6, 10, 23, 190), Setting(0.12, 6, 25, 23, 190))
SEEDS = 2

if __name__ == "__main__":
    (other,) = sys.argv[1:] or ["veins"]
    settings = SETTINGS[:1] if other == "inet" else SETTINGS
    with tempfile.TemporaryDirectory() as folder:
        both = [simulated(settings, SEEDS, Path(folder), radio) for radio in (other, "80211p")]
    print("| setting | mean difference | largest | busy ratio | built in |")
    print("| --- | ---: | ---: | ---: | ---: |")
    for setting in settings:
        theirs, ours = (curves[setting] for curves in both)
        points = 100 * (theirs.pdr - ours.pdr)
        worst = abs(points).argmax()
        print(
            f"| {setting} | {abs(points).mean():.1f} | {points[worst]:+.1f} at"
            f" {ours.distances_m[worst]:.0f} m | {theirs.busy_ratio:.3f} | {ours.busy_ratio:.3f} |"
        )
