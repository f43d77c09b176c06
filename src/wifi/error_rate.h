#pragma once

#include <array>

#include "error_curve.h"
#include "maths.h"

namespace ers_bridge {

/// A curve of frame errors against Eb/N0, as a table that needs no logarithm.
///
/// It is kept as a risk, -log2(1 - rate). The chances that the parts of a frame survive multiply, so their
/// risks add up, each weighted by its share of the frame.
class ErrorRate {
public:
    explicit ErrorRate(const ErrorCurve& curve)
    {
        for (std::int32_t cell = 0; cell < cells; ++cell) {
            const float middle = bitsAs<float>(((firstCell + cell) << cellBits) + (1 << (cellBits - 1)));
            const float rate = curve.at(toDecibels(middle));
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
