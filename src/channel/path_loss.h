#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>

#include "maths.h"

namespace ers_bridge {

/// A loss of `interceptDb + slopeDb * log10(metres)`.
struct LossLine {
    float interceptDb = 0, slopeDb = 0;

    float at(float decades) const { return interceptDb + slopeDb * decades; }
};

/// What one antenna's height, or the two of a link, do to a PathLoss.
struct HeightGain {
    float factor = 1;  ///< of the breakpoint
    float db = 0;  ///< beyond the breakpoint

    HeightGain with(const HeightGain& other) const { return {factor * other.factor, db + other.db}; }
};

/// The form of every built-in path loss. ers_bridge/channel/_path_loss.py has the models, and explains the fields.
struct PathLoss {
    LossLine near, far;
    float breakpointM = 0;
    LossLine least;
    float nearestM = 1;
    double antennaHeightM = 1, environmentHeightM = 0;
    float heightDb = 0;
    std::optional<LossLine> behindBuilding;

    HeightGain heightGain(double heightM) const
    {
        if (heightDb == 0)
            return {};
        const auto factor = static_cast<float>((heightM - environmentHeightM) / (antennaHeightM - environmentHeightM));
        return {factor, heightDb * toDecibels(factor) * 0.1f};
    }

    float decadesOf(float squaredMetres) const
    {
        return toDecibels(std::max(squaredMetres, nearestM * nearestM)) * 0.05f;
    }

    float lossDb(float squaredMetres, HeightGain heights = {}) const
    {
        const float decades = decadesOf(squaredMetres), breakpoint = breakpointM * heights.factor;
        const float nearDb = near.at(decades), farDb = far.at(decades) - heights.db;
        const bool isNear = std::max(squaredMetres, nearestM * nearestM) < breakpoint * breakpoint;
        return std::max(isNear ? nearDb : farDb, least.at(decades));
    }
};

/// What is between two antennas. ers_bridge/channel/_path_loss.py has the same numbers.
enum class LinkState : std::uint8_t {
    Clear,
    BesideRoof,  ///< behind a vehicle, with only one antenna below its roof, or one level with it
    BelowRoof,  ///< behind a vehicle, with both antennas below its roof
    BehindBuilding
};

/// TR 37.885 has shadowing of 4 dB behind a building, and else of 3 dB.
constexpr float shadowingBehindBuilding = 4.f / 3;

/// The loss to a vehicle in the way: TR 37.885, 6.2.1. It is log-normal, with the report's mean and deviation in dB.
inline float blockageDb(bool isBelowRoof, float decades, float normal)
{
    const float mean = (isBelowRoof ? 9.f : 5.f) + std::max(0.f, 15 * decades - 41);
    const float variation = (isBelowRoof ? 4.5f : 4.f) / mean;
    const float variance = ln2 * logarithm2(1 + variation * variation);
    return mean * power2((std::sqrt(variance) * normal - variance / 2) * (1 / ln2));
}

}  // namespace ers_bridge
