#pragma once

#include <array>
#include <bitset>
#include <cstdint>
#include <optional>
#include <vector>

#include "maths.h"

namespace ers_bridge {

constexpr int mostSubchannels = 4;
constexpr int sensedSubframes = 1000, longestWindow = 100;

/// Some adjacent subchannels of one subframe.
struct Resource {
    std::int64_t subframe;
    int first, count;
};

/// What the stations have sensed in the last second, and their choice of a resource by it:
/// 3GPP TS 36.213, 14.1.1.6.
class Sensing {
public:
    /// One subchannel of one subframe, as one station sensed it. It is small, because there are so many.
    struct Cell {
        std::uint16_t rssi = 0;  ///< the upper half of a float of milliwatts
        std::int8_t reservedDbm = 0;  ///< the power of the strongest packet that was sensed
        std::uint8_t reservedTens = 0;  ///< that packet's reservation interval, in 10 ms; or 0, or `deaf`
    };
    static constexpr std::uint8_t deaf = 255;  ///< the station was sending

    struct Request {
        std::size_t station;
        std::int64_t since, now;  ///< the subframes in which the station arrived, and in which it chooses
        int window, subchannels, interval;
        std::bitset<longestWindow> booked;  ///< the window's subframes in which it sends already
    };

    Sensing(int subchannels, float thresholdDbm) : subchannels_(subchannels), thresholdDbm_(thresholdDbm) {}

    /// Returns a subframe's empty cells, by station and subchannel.
    Cell* open(std::int64_t subframe, std::size_t stations);

    /// Chooses among the subframes after `now`. It fails only if all of the window are booked.
    std::optional<Resource> select(const Request& request, RandomStream& random) const;

private:
    struct Row {
        std::int64_t subframe = -1;
        std::vector<Cell> cells;
    };

    struct Candidate {
        Resource resource;
        float reservedDbm, rssi;
        std::uint64_t lot;
    };

    std::vector<Candidate> candidates(const Request& request, RandomStream& random) const;

    int subchannels_;
    float thresholdDbm_;
    std::array<Row, sensedSubframes + 1> rows_;
};

}  // namespace ers_bridge
