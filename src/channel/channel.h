#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "channel/buildings.h"
#include "channel/path_loss.h"
#include "rows.h"

namespace ers_bridge {

struct ChannelSettings {
    PathLoss pathLoss;
    float shadowingDb = 0;  ///< the standard deviation of log-normal shadowing
    float nakagamiM = 0;  ///< 0 for no fading
    float floorDbm = 0;  ///< a signal is left out if its mean is weaker
    double wallDb = 0, metreDb = 0;  ///< the loss for each wall, and for each metre indoors
};

/// A vehicle, with a radio or not. ers_bridge/channel/_vehicles.py has the same layout, and explains it.
struct Vehicle {
    double x, y, groundZ, antennaHeightM;
    float yaw, length, width, height;

    Viewpoint antenna() const { return {{x, y}, groundZ, antennaHeightM}; }
};

struct Signal {
    std::uint32_t station;
    float milliwatts;
};

/// Works out who gets how much of a frame. It looks only at the stations that can be in range.
class Channel {
public:
    Channel(const ChannelSettings& settings, Buildings buildings);

    /// A placement's `row` is its row in `vehicles`. A station that has none there is at its z, over a ground of 0.
    void place(std::vector<Placement> placements, std::vector<Vehicle> vehicles);

    /// Fills `signals` with the other stations in range. `frameKey` keys the shadowing and the fading.
    void spread(const Placement& sender, float powerDbm, std::uint64_t frameKey, std::vector<Signal>& signals);

private:
    /// The stations are sorted into strips that run from west to east, and by x within each.
    struct Strip {
        double south, north;
        std::size_t begin, end;
    };

    double rangeOf(float powerDbm);
    Viewpoint antennaOf(const Placement& placement) const;
    bool reaches(const Placement& sender, std::size_t row) const;
    void weaken(const Placement& sender, std::uint64_t frameKey, std::size_t begin, std::size_t end, Signal* signals);
    float behindBuildings(float milliwatts, const Viewpoint& from, const Viewpoint& to);

    ChannelSettings settings_;
    Buildings buildings_;
    std::vector<Vehicle> vehicles_;
    std::vector<Strip> strips_;
    // The stations, in the order of the strips.
    std::vector<Viewpoint> antennas_;
    std::vector<double> x_, y_, z_;
    std::vector<std::uint32_t> keys_, stations_;
    std::vector<float> milliwatts_;
    float lastPowerDbm_ = -1e30f;
    double lastRange_ = 0;
};

}  // namespace ers_bridge
