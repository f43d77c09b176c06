// Shadowing as a function of a pair's key and of the distance that its two ends have travelled, so no pair has a state.
#pragma once

#include <cmath>
#include <cstdint>

#include "maths.h"

namespace ers_bridge {

/// The coarsest layer of shadowing has a knot every 2^this ticks of travel.
constexpr int travelBits = 14;

/// A station's travel in ticks. The count wraps after half a million decorrelation distances.
inline std::uint32_t travelTicks(double travelledM, double decorrelationM)
{
    constexpr double knotSpacing = 2.25;  // in decorrelation distances
    const double ticks = travelledM / (knotSpacing * decorrelationM) * (1 << travelBits);
    return std::isfinite(ticks) ? static_cast<std::uint32_t>(std::fmod(ticks, 0x1p32)) : 0;
}

/// The same in both directions.
inline std::uint32_t pairKeyOf(std::uint32_t first, std::uint32_t second)
{
    return mix32(first + second);
}

/// Blends the normal numbers at the two nearest knots, which are 2^bits ticks apart. The variance is 1 all the way.
template <int bits>
inline float shadowingLayer(std::uint32_t pairKey, std::uint32_t ticks)
{
    const auto atKnot = [pairKey](std::uint32_t knot) {
        const std::uint32_t word = mix32(pairKey + (knot * 16 + bits) * 0x9e3779b9u);
        return normalOf(word, word << 23 | 1u << 22);  // the radius takes 23 bits, and the angle the other 9
    };
    const std::uint32_t knot = ticks >> bits;
    const float after = static_cast<float>(static_cast<std::int32_t>(ticks & ((1u << bits) - 1))) / (1 << bits);
    const float before = 1 - after;
    return (before * atKnot(knot) + after * atKnot(knot + 1)) / std::sqrt(before * before + after * after);
}

/// A standard normal number that changes continuously with `ticks`, the sum of both ends' travel.
///
/// Gudmundson's correlation (Electronics Letters, 1991) is exp(-travel / decorrelation distance). The layers' spacings
/// and weights are a least-squares fit to it, held to 1/e at that distance. They are within 0.023 of it everywhere.
/// The squares of the weights add up to 1.
inline float correlatedNormal(std::uint32_t pairKey, std::uint32_t ticks)
{
    ticks += pairKey;  // so that the pairs do not all start at a knot
    return 0.602613f * shadowingLayer<travelBits>(pairKey, ticks) +
           0.467393f * shadowingLayer<travelBits - 1>(pairKey, ticks) +
           0.515079f * shadowingLayer<travelBits - 2>(pairKey, ticks) +
           0.391272f * shadowingLayer<travelBits - 4>(pairKey, ticks);
}

}  // namespace ers_bridge
