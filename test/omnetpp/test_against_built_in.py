"""Corners of the grid of validation/two_radios.py."""

import sys

import pytest

from support.frameworks import radio_of
from support.parts import ROOT


@pytest.mark.slow
@pytest.mark.parametrize(("rate", "size", "load"), [(3, 1500, "heavy"), (18, 100, "light")])
def test_the_built_in_radio_is_within_two_points_of_veins(processes, rate, size, load):
    radio_of("veins")
    options = f"--rate={rate}", f"--size={size}", f"--load={load}"
    output = processes.run(
        sys.executable, ROOT / "validation/two_radios.py", *options, patience=600
    )
    assert float(output.split("worst ")[1].split()[0].rstrip(".")) < 2
