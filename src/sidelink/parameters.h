#pragma once

#include <cstdint>

#include "error_curve.h"

namespace ers_bridge {

/// One layout of a sidelink's resources. ers_bridge/radio/_sidelink.py has the values, and explains the fields.
struct SidelinkParameters {
    int slotsPerMs, symbols, guardSymbols;
    int resourceBlocks, subchannels, controlBlocks;
    int packetBlocks, packetBytes;
    int sensingMs, selectionMs;
    ErrorCurve blockErrors;
    float clearSinr, clearErrorRate;
};

/// What a scenario chooses.
struct SidelinkSettings {
    float sensingDbm, noiseDbm;
    int reservationMs;  ///< with 0, each station's packets decide
    float keepProbability;
};

}  // namespace ers_bridge
