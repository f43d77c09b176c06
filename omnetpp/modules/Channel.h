#pragma once

#include <omnetpp.h>

#include <unordered_map>

#include "BridgeManager.h"

namespace ers_bridge {

/// The channel of the built-in radios. The bridge evaluates it, and is asked once for each frame.
class Channel {
public:
    /// The factor by which a frame's power changes on its way, for each antenna that it reaches.
    using Gains = std::unordered_map<Station, double>;

    /// It finds the network's manager, which need not be initialized yet.
    Channel();

    /// The number of a radio's antenna. Its place, in OMNeT++'s coordinates, counts only if it is on no vehicle.
    /// Number a frame's receivers before asking for its gains.
    Station antennaOf(const omnetpp::cModule& radio, double x, double y, double z);

    Gains gainsOf(std::int64_t frame, Station sender, double milliwatts);

private:
    BridgeManager* manager_;
    Transform transform_;
    std::unordered_map<int, Station> antennas_;  // by the id of the radio's module, for those on no vehicle
    std::vector<std::array<double, 3>> others_;
    bool othersChanged_ = false;
};

}  // namespace ers_bridge
