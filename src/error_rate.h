#pragma once

#include <array>

#include "maths.h"

namespace ers_bridge {

/// The frame error rate of Sepulcre et al. (IEEE TVT 2022), with straight lines between their points.
///
/// It is kept as a risk, -log2(1 - rate). The chances that the parts of a frame survive multiply, so their
/// risks add up, each weighted by its share of the frame.
class ErrorRate {
public:
    ErrorRate()
    {
        constexpr float rates[] = {1, 0.4f, 0.015f, 0.004f, 0.003f, 0.002f, 0.001f, 0.001f};  // at 5, 10, ... dB
        for (std::int32_t cell = 0; cell < cells; ++cell) {
            const float middle = bitsAs<float>(((firstCell + cell) << cellBits) + (1 << (cellBits - 1)));
            const float place = std::clamp(toDecibels(middle) / 5 - 1, 0.f, 6.f);
            const int below = static_cast<int>(place);
            const float rate = rates[below] + (place - static_cast<float>(below)) * (rates[below + 1] - rates[below]);
            risks_[cell] = rate < 1 ? -logarithm2(1 - rate) : 1e9f;
        }
    }

    /// `ebN0` is a ratio, not in dB.
    float risk(float ebN0) const
    {
        return risks_[std::clamp((bitsAs<std::int32_t>(ebN0) >> cellBits) - firstCell, 0, cells - 1)];
    }

private:
    // A cell is the top 16 bits of a float, at most 0.034 dB wide. They reach from 3 to 36 dB.
    static constexpr std::int32_t cellBits = 16, firstCell = 0x4000, cells = 11 * 128;

    std::array<float, cells> risks_;
};

}  // namespace ers_bridge
