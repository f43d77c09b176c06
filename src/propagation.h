#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "buildings.h"

namespace ers_bridge {

/// A loss in dB of `intercept + slope * log10(metres)`.
using LossLine = std::array<float, 2>;

/// Every path-loss model that we have is made of such lines. ers_bridge/radio/_path_loss.py has them.
struct PropagationSettings {
    LossLine near{}, far{};  ///< before and after the breakpoint
    float breakpointM = 0;
    LossLine least{};  ///< the loss is never below this
    float nearestM = 1;  ///< shorter distances count as this
    float shadowingDb = 0;  ///< the standard deviation of log-normal shadowing
    float nakagamiM = 0;  ///< 0 for no fading
    float floorDbm = 0;  ///< a signal is left out if its mean is weaker
};

/// Where a station is. Its key comes from the seed and its id, and keys all its randomness.
struct Placement {
    std::uint64_t key;
    double x, y, z;
    std::int32_t station, row;
};

struct Signal {
    std::uint32_t station;
    float milliwatts;
};

/// Works out who gets how much of a frame. It looks only at the stations that can be in range.
class Propagation {
public:
    Propagation(const PropagationSettings& settings, Buildings buildings);

    void place(std::vector<Placement> placements);

    /// Fills `signals` with the other stations in range. `frameKey` keys the shadowing and the fading.
    void spread(const Placement& sender, float powerDbm, std::uint64_t frameKey, std::vector<Signal>& signals);

private:
    /// The stations are sorted into strips that run from west to east, and by x within each.
    struct Strip {
        double south, north;
        std::size_t begin, end;
    };

    double rangeOf(float powerDbm);
    float faded(float milliwatts, const Placement& sender, std::size_t row, std::uint64_t frameKey);

    PropagationSettings settings_;
    Buildings buildings_;
    std::vector<Strip> strips_;
    std::vector<double> x_, y_, z_;
    std::vector<std::uint32_t> keys_, stations_;
    std::vector<float> milliwatts_;
    float lastPowerDbm_ = -1e30f;
    double lastRange_ = 0;
};

}  // namespace ers_bridge
