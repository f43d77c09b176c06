#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

namespace ers_bridge {

/// The direction of a vector in turns, anticlockwise from x, between 0 and 1. It is good to 1e-5, and vectorizes.
inline float turnsOf(float x, float y)
{
    const float across = std::abs(y), along = std::abs(x);
    // The series of the arc tangent, around the diagonal, after halving the angle.
    const float tangent = (across - along) / std::max(across + along, 1e-30f);
    const float t = tangent / (1 + std::sqrt(1 + tangent * tangent)), t2 = t * t;
    const float half = t * (1 - t2 * (1.f / 3 - t2 * (1.f / 5 - t2 * (1.f / 7 - t2 * (1.f / 9)))));
    const float inQuadrant = 0.125f + half * 0.31830989f;
    const float inHalf = x < 0 ? 0.5f - inQuadrant : inQuadrant;
    return std::min(std::max(y < 0 ? 1 - inHalf : inHalf, 0.f), 1.f);
}

/// An antenna's gain against azimuth.
class AntennaPattern {
public:
    /// The gains are evenly spaced, anticlockwise from straight ahead.
    explicit AntennaPattern(std::vector<float> gainsDbi)
        : gainsDbi_(std::move(gainsDbi)), steps_(static_cast<float>(gainsDbi_.size()))
    {
        gainsDbi_.push_back(gainsDbi_.at(0));
        gainsDbi_.push_back(gainsDbi_.at(1));  // for a whole turn
        highestDbi_ = *std::max_element(gainsDbi_.begin(), gainsDbi_.end());
    }

    float highestDbi() const { return highestDbi_; }

    /// Both arguments are in turns, between 0 and 1.
    float gainDbi(float direction, float heading) const
    {
        const float azimuth = direction - heading;
        const float place = (azimuth + (azimuth < 0 ? 1.f : 0.f)) * steps_;
        const int step = static_cast<int>(place);
        return gainsDbi_[step] + (place - static_cast<float>(step)) * (gainsDbi_[step + 1] - gainsDbi_[step]);
    }

private:
    std::vector<float> gainsDbi_;
    float steps_, highestDbi_;
};

}  // namespace ers_bridge
