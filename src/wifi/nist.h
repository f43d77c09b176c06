// The NIST error model of OFDM: Pei and Henderson, "Validation of OFDM error rate model in ns-3" (2010).
#pragma once

#include <algorithm>
#include <cmath>

#include "wifi/parameters.h"

namespace ers_bridge {

/// The chance that a bit is wrong before decoding, for BPSK or square QAM with Gray's code. `sinr` is a ratio.
inline double uncodedBitErrors(int bitsPerCarrier, double sinr)
{
    if (bitsPerCarrier == 1)
        return std::erfc(std::sqrt(sinr)) / 2;
    const double points = 1 << bitsPerCarrier;
    return 2 * (1 - 1 / std::sqrt(points)) / bitsPerCarrier * std::erfc(std::sqrt(1.5 * sinr / (points - 1)));
}

/// The Chernoff bound on a bit's error after hard-decision Viterbi decoding.
inline double decodedBitErrors(const Mode& mode, double sinr)
{
    const double wrong = uncodedBitErrors(mode.bitsPerCarrier, sinr);
    const double bhattacharyya = 2 * std::sqrt(wrong * (1 - wrong));
    double sum = 0, power = std::pow(bhattacharyya, mode.code.freeDistance);
    for (const double weight : mode.code.weights) {
        sum += weight * power;
        power *= bhattacharyya;
    }
    return std::min(1.0, sum / (2 * mode.code.inputBits));
}

}  // namespace ers_bridge
