// Random numbers and elementary functions that give the same bits with every compiler and processor.
// Those of the standard library differ between libraries, and a compiler cannot vectorize them.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstring>

namespace ers_bridge {

constexpr float ln2 = 0.69314718f, pi = 3.14159265f;
constexpr float decibelsPerOctave = 3.01029996f;  // 10 log10(2)

template <typename To, typename From>
inline To bitsAs(From value)
{
    To result;
    std::memcpy(&result, &value, sizeof result);
    return result;
}

/// For a positive, normal number. It sums the series of atanh, and is good to about 1e-7.
inline float logarithm2(float value)
{
    constexpr std::int32_t rootOfHalf = 0x3f3504f3;
    const std::int32_t bits = bitsAs<std::int32_t>(value);
    const std::int32_t exponent = (bits - rootOfHalf) >> 23;
    const float mantissa = bitsAs<float>(bits - exponent * (1 << 23));  // between 0.707 and 1.414
    const float s = (mantissa - 1) / (mantissa + 1), s2 = s * s;
    return static_cast<float>(exponent) + s * (2 / ln2) * (1 + s2 * (1.f / 3 + s2 * (1.f / 5 + s2 * (1.f / 7))));
}

/// For exponents from -120 to 120. It sums the series of exp.
inline float power2(float exponent)
{
    const std::int32_t biased = static_cast<std::int32_t>(exponent + 127.5f);
    const float x = (exponent - static_cast<float>(biased - 127)) * ln2;
    const float sum = 1 + x * (1 + x * (1.f / 2 + x * (1.f / 6 + x * (1.f / 24 + x * (1.f / 120 + x * (1.f / 720))))));
    return sum * bitsAs<float>(biased << 23);
}

inline float toDecibels(float ratio)
{
    return decibelsPerOctave * logarithm2(ratio);
}

inline float fromDecibels(float decibels)
{
    return power2(std::min(std::max(decibels * (1 / decibelsPerOctave), -120.f), 120.f));
}

/// The finalizer of MurmurHash3: each bit of the input changes half of the output's.
inline std::uint32_t mix32(std::uint32_t x)
{
    x = (x ^ (x >> 16)) * 0x85ebca6bu;
    x = (x ^ (x >> 13)) * 0xc2b2ae35u;
    return x ^ (x >> 16);
}

/// Strictly between 0 and 1.
inline float uniformOf(std::uint32_t bits)
{
    return (static_cast<float>(static_cast<std::int32_t>(bits >> 9)) + 0.5f) * 0x1p-23f;
}

/// A standard normal number from two random words, by Box and Muller (1958).
inline float normalOf(std::uint32_t first, std::uint32_t second)
{
    const float x = pi * (uniformOf(second) - 0.5f), x2 = x * x;
    const float sine = x * (1 - x2 * (1.f / 6 - x2 * (1.f / 120 - x2 * (1.f / 5040 - x2 * (1.f / 362880)))));
    return std::sqrt(-2 * ln2 * logarithm2(uniformOf(first))) * sine;
}

/// SplitMix64, by Steele, Lea and Flood (2014). Any key starts an independent stream.
class RandomStream {
public:
    explicit RandomStream(std::uint64_t key = 0) : state_(key) {}

    std::uint64_t next()
    {
        std::uint64_t x = state_ += 0x9e3779b97f4a7c15u;
        x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9u;
        x = (x ^ (x >> 27)) * 0x94d049bb133111ebu;
        return x ^ (x >> 31);
    }

    float uniform() { return uniformOf(static_cast<std::uint32_t>(next())); }

    /// A gamma number with this shape and a mean of 1, by Marsaglia and Tsang (2000).
    float gamma(float shape)
    {
        const float d = (shape < 1 ? shape + 1 : shape) - 1.f / 3, c = 1 / std::sqrt(9 * d);
        const float boost = shape < 1 ? power2(logarithm2(uniform()) / shape) : 1;
        while (true) {
            const std::uint64_t bits = next();
            const float x = normalOf(static_cast<std::uint32_t>(bits), static_cast<std::uint32_t>(bits >> 32));
            const float root = 1 + c * x, v = root * root * root;
            if (v > 1e-20f && ln2 * logarithm2(uniform()) < x * x / 2 + d * (1 - v + ln2 * logarithm2(v)))
                return boost * d * v / shape;
        }
    }

private:
    std::uint64_t state_;
};

}  // namespace ers_bridge
