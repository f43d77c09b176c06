#pragma once

#include <algorithm>
#include <vector>

namespace ers_bridge {

/// Error rates at even steps of a signal-to-noise ratio, with straight lines between them. Beyond its ends it is flat.
struct ErrorCurve {
    float firstDb = 0, stepDb = 1;
    std::vector<float> rates;

    float at(float decibels) const
    {
        const int last = static_cast<int>(rates.size()) - 1;
        const float place = std::clamp(decibels / stepDb - firstDb / stepDb, 0.f, static_cast<float>(last));
        const int below = static_cast<int>(place), above = std::min(below + 1, last);
        return rates[below] + (place - static_cast<float>(below)) * (rates[above] - rates[below]);
    }
};

}  // namespace ers_bridge
