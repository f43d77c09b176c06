#pragma once

#include <bitset>
#include <cstdint>
#include <optional>
#include <vector>

#include "maths.h"
#include "sidelink/parameters.h"

namespace ers_bridge {

constexpr int mostWindowSlots = 400;  ///< 100 ms in numerology 2

/// Some adjacent subchannels of one slot.
struct Resource {
    std::int64_t slot;
    int first, count;
};

/// What the stations have sensed lately, and their choice of a resource by it:
/// 3GPP TS 36.213, 14.1.1.6.
class Sensing {
public:
    /// One subchannel of one slot, as one station sensed it. It is small, because there are so many.
    struct Cell {
        std::uint16_t rssi = 0;  ///< the upper half of a float of milliwatts
        std::int8_t reservedDbm = 0;  ///< the power of the strongest packet that was sensed
        std::uint8_t reservedTens = 0;  ///< that packet's reservation interval, in 10 ms; or 0, or `deaf`
    };
    static constexpr std::uint8_t deaf = 255;  ///< the station was sending

    struct Request {
        std::size_t station;
        std::int64_t since, now;  ///< the slots in which the station arrived, and in which it chooses
        int window, interval;  ///< in slots
        int subchannels;
        std::bitset<mostWindowSlots> booked;  ///< the window's slots in which it sends already
    };

    Sensing(const SidelinkParameters& parameters, float thresholdDbm);

    /// Returns a slot's empty cells, by station and subchannel.
    Cell* open(std::int64_t slot, std::size_t stations);

    /// Chooses among the slots after `now`. It fails only if all of the window are booked.
    std::optional<Resource> select(const Request& request, RandomStream& random) const;

private:
    struct Row {
        std::int64_t slot = -1;
        std::vector<Cell> cells;
    };

    struct Candidate {
        Resource resource;
        float reservedDbm, rssi;
        std::uint64_t lot;
    };

    std::vector<Candidate> candidates(const Request& request, RandomStream& random) const;

    std::size_t rowOf(std::int64_t slot) const { return static_cast<std::size_t>(slot) & (rows_.size() - 1); }

    int subchannels_, slotsPerMs_, sensedSlots_, longestWindow_;
    float thresholdDbm_;
    std::vector<Row> rows_;  // a ring, whose size is a power of two
};

}  // namespace ers_bridge
