#pragma once

#include <array>
#include <cmath>
#include <cstdint>

#include "error_curve.h"

namespace ers_bridge {

struct AccessCategory {
    int aifsSlots, leastWindow, mostWindow;
};

/// One variant of IEEE 802.11. ers_bridge/radio/_wifi.py has the values, and explains the fields.
struct WifiParameters {
    float bandwidthMhz;
    std::int64_t slotNs, sifsNs, ccaNs, preambleNs;
    std::array<AccessCategory, 4> categories;
    std::int32_t headerBytes, ackBytes, largestPayloadBytes;
    std::vector<double> basicRatesMbps;
    int mostAttempts;
    std::int64_t lifetimeNs;
    ErrorCurve frameErrors;

    std::int64_t airtimeNs(std::int32_t bytes, double rateMbps) const
    {
        return preambleNs + std::llround(8000.0 * bytes / rateMbps);
    }
};

/// What a scenario chooses.
struct WifiSettings {
    double rateMbps;
    float sensingDbm, noiseDbm;
    std::size_t queuePackets;  ///< for each access category
};

}  // namespace ers_bridge
