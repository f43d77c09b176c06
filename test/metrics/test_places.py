"""The compiled bins of distance are NumPy's, also at the bins' very edges."""

import numpy as np
import pytest

from ers_bridge.metrics._bins import HalfBins
from ers_bridge.metrics._places import CompiledPlaces, Places
from ers_bridge.radio._seam import PLACEMENT


@pytest.mark.parametrize("bins", [HalfBins(12.5, 1000), HalfBins(0.1, 33.33), HalfBins(500, 100)])
@pytest.mark.parametrize("count", [0, 1, 400])
@pytest.mark.parametrize("sides", [(3, 1, 0.01), (0, 2, 0)])
def test_both_give_the_same_bins_and_pairs(bins, count, sides):
    random = np.random.default_rng(count)
    stations = np.zeros(count, PLACEMENT)
    stations["station"] = random.permutation(count + 50)[:count]
    places = random.random((count, 3)) * sides * bins.max_m
    places[::2] = (places[::2] / bins.bin_m).round() * bins.bin_m
    stations["place"] = places
    senders, lengths = random.integers(count + 60, size=300), random.integers(1, 40, 300)
    receivers = random.integers(count + 60, size=lengths.sum())

    plain, compiled = Places(stations, bins), CompiledPlaces(stations, bins)
    runs = senders, lengths, receivers
    assert compiled.bins_of_runs(*runs).tolist() == plain.bins_of_runs(*runs).tolist()
    pairs = compiled.broadcast_pairs(senders)
    assert pairs.tolist() == plain.broadcast_pairs(senders).tolist()
    assert pairs.sum() == np.isin(senders, stations["station"]).sum() * (count - 1)
