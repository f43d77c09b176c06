#pragma once

#include <array>

#include "error_curve.h"
#include "maths.h"
#include "wifi/nist.h"

namespace ers_bridge {

/// Errors against a signal-to-noise ratio, as a table that needs no logarithm.
///
/// It is kept as a risk, -log2(1 - rate). The chances that the parts of a frame survive multiply, so their
/// risks add up.
class ErrorRate {
public:
    /// The risk of a whole frame.
    explicit ErrorRate(const ErrorCurve& curve)
    {
        for (std::int32_t cell = 0; cell < cells; ++cell) {
            const float rate = curve.at(toDecibels(middleOf(cell)));
            risks_[cell] = rate < 1 ? -logarithm2(1 - rate) : certain;
        }
    }

    /// The risk of one bit.
    explicit ErrorRate(const Mode& mode)
    {
        for (std::int32_t cell = 0; cell < cells; ++cell) {
            const double rate = decodedBitErrors(mode, middleOf(cell));
            const double risk = rate < 1 ? -std::log1p(-rate) / ln2 : certain;
            risks_[cell] = risk > 1e-20 ? static_cast<float>(risk) : 0;  // denormal numbers are slow
        }
    }

    /// `ratio` is not in dB.
    float risk(float ratio) const
    {
        return risks_[std::clamp((bitsAs<std::int32_t>(ratio) >> cellBits) - firstCell, 0, cells - 1)];
    }

private:
    // A cell is the top 16 bits of a float, at most 0.034 dB wide. They reach from -3 to 36 dB.
    static constexpr std::int32_t cellBits = 16, firstCell = 0x3f00, cells = 13 * 128;
    static constexpr float certain = 1e9f;

    static float middleOf(std::int32_t cell)
    {
        return bitsAs<float>(((firstCell + cell) << cellBits) + (1 << (cellBits - 1)));
    }

    std::array<float, cells> risks_;
};

}  // namespace ers_bridge
