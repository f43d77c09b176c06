#pragma once

#include <omnetpp.h>

#include <array>
#include <cmath>

#include "../client/Messages.h"

namespace ers_bridge {

/// From the ROS frame to OMNeT++'s coordinates.
struct Transform {
    double originX = 0;
    double originY = 0;
    double originZ = 0;
    bool flipY = true;
    bool useZ = true;

    /// Reads a BridgeManager's parameters. The manager need not be initialized yet.
    static Transform of(const omnetpp::cModule& manager)
    {
        const Transform result{manager.par("originX").doubleValue(), manager.par("originY").doubleValue(),
                               manager.par("originZ").doubleValue(), manager.par("flipY").boolValue(),
                               manager.par("useZ").boolValue()};
        if (!std::isfinite(result.originX + result.originY + result.originZ))
            throw omnetpp::cRuntimeError("originX, originY and originZ must be finite");
        return result;
    }

    Pose operator()(const Pose& ros) const
    {
        Pose pose = ros;
        pose.x = ros.x - originX;
        pose.y = flipY ? originY - ros.y : ros.y - originY;
        pose.z = useZ ? ros.z - originZ : 0;
        if (flipY) {  // a mirror turns angles round; subtracting keeps 0 from becoming -0
            pose.yaw = 0 - ros.yaw;
            pose.yawRate = 0 - ros.yawRate;
        }
        return pose;
    }

    /// The ROS x, y and z of a point in OMNeT++'s coordinates.
    std::array<double, 3> toRos(double x, double y, double z) const
    {
        return {x + originX, flipY ? originY - y : originY + y, useZ ? z + originZ : 0};
    }
};

}  // namespace ers_bridge
