#pragma once

#include <algorithm>

#include "maths.h"

namespace ers_bridge {

/// A loss of `interceptDb + slopeDb * log10(metres)`.
struct LossLine {
    float interceptDb = 0, slopeDb = 0;

    float at(float decades) const { return interceptDb + slopeDb * decades; }
};

/// The form of every path-loss model. ers_bridge/channel/_path_loss.py has the models themselves.
struct PathLoss {
    LossLine near, far;  ///< before and after the breakpoint
    float breakpointM = 0;
    LossLine least;  ///< the loss is never below this
    float nearestM = 1;  ///< shorter distances count as this

    float lossDb(float squaredMetres) const
    {
        const float squared = std::max(squaredMetres, nearestM * nearestM);
        const float decades = toDecibels(squared) * 0.05f;
        const float nearDb = near.at(decades), farDb = far.at(decades);
        return std::max(squared < breakpointM * breakpointM ? nearDb : farDb, least.at(decades));
    }
};

}  // namespace ers_bridge
