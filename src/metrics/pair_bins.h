// The bins of the distances between stations. ers_bridge/metrics/_places.py is its oracle in the tests.
#pragma once

#include <cstdint>
#include <vector>

namespace ers_bridge {

/// As ers_bridge/metrics/_bins.py: after the bins come one for what is beyond `maxM`, and one for no pair.
struct Bins {
    double binM, maxM;
    int bins;
};

/// The stations' coordinates by number. One with no position has NaN, as has the last, which stands for all others.
struct Places {
    std::vector<double> x, y, z;
};

/// Consecutive rows with one sender.
struct Run {
    std::int64_t sender, count;
};

/// Returns the bin of each receiver in `stations`. The runs give their senders.
std::vector<std::int16_t> binsOfRuns(const Bins& bins, const Places& places, const std::vector<Run>& runs,
                                     const std::vector<std::int32_t>& stations);

/// Counts the pairs in each bin, if each station has sent that many broadcasts to all others.
std::vector<std::int64_t> countBroadcastPairs(const Bins& bins, const Places& places,
                                              const std::vector<std::int64_t>& broadcasts);

}  // namespace ers_bridge
