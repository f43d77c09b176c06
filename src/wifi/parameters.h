#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <map>
#include <optional>

#include "error_curve.h"

namespace ers_bridge {

struct AccessCategory {
    int aifsSlots, leastWindow, mostWindow;
};

struct Code {
    int inputBits, freeDistance;
    std::vector<double> weights;
};

struct Mode {
    int bitsPerCarrier;
    Code code;
};

constexpr int signalFieldBits = 24;

/// A frame's bits, with those of the SERVICE field and the tail.
constexpr std::int64_t dataFieldBits(std::int32_t bytes)
{
    return 16 + 8 * std::int64_t{bytes} + 6;
}

/// One variant of IEEE 802.11. ers_bridge/radio/_wifi.py has the values, and explains the fields.
struct WifiParameters {
    float bandwidthMhz;
    std::int64_t slotNs, sifsNs, ccaNs, preambleNs, symbolNs;
    std::array<AccessCategory, 4> categories;
    std::int32_t headerBytes, ackBytes, largestPayloadBytes;
    std::vector<double> basicRatesMbps;
    int mostAttempts;
    std::int64_t lifetimeNs;
    std::map<double, Mode> modes;
    std::optional<ErrorCurve> frameErrors;
    bool sensesEnergy;

    std::int64_t airtimeNs(std::int32_t bytes, double rateMbps) const
    {
        if (symbolNs == 0)
            return preambleNs + std::llround(8000.0 * bytes / rateMbps);
        const std::int64_t symbolBits = std::llround(rateMbps * static_cast<double>(symbolNs) / 1000);
        return preambleNs + (dataFieldBits(bytes) + symbolBits - 1) / symbolBits * symbolNs;
    }
};

/// What a scenario chooses.
struct WifiSettings {
    double rateMbps;
    float sensingDbm, noiseDbm;
    std::size_t queuePackets;  ///< for each access category
    float captureDb;
    std::int64_t captureNs;  ///< for this long after its start, a frame can lose its receiver to a stronger one
};

}  // namespace ers_bridge
