#include "VeinsMobility.h"

#include <veins/base/connectionManager/BaseConnectionManager.h>
#include <veins/base/connectionManager/ChannelAccess.h>
#include <veins/modules/obstacle/VehicleObstacleControl.h>

#include "../client/Text.h"
#include "../modules/FindPart.h"
#include "Checks.h"

using namespace omnetpp;

namespace ers_bridge {

Define_Module(VeinsMobility);

namespace {

/// ROS has no roads, but Veins throws when an application asks for an empty road id.
constexpr char roadId[] = "ros";

/// Veins' heading turns towards -y, and our yaw towards +y.
veins::Heading headingOf(const Pose& pose)
{
    return veins::Heading(0 - pose.yaw);
}

/// A debug build of Veins asserts, when a frame reaches a radio, that its sender still exists. It has
/// no other use for that module, so frames that are under way name their receiver instead.
void disownFramesInFlight([[maybe_unused]] const cModule& radio)
{
#ifndef NDEBUG
    cFutureEventSet* events = getSimulation()->getFES();
    for (int i = 0; i < events->getLength(); ++i) {
        auto* frame = dynamic_cast<cMessage*>(events->get(i));
        if (frame && frame->getSenderModuleId() == radio.getId() && frame->getArrivalModule())
            frame->setSentFrom(frame->getArrivalModule(), -1, frame->getSendingTime());
    }
#endif
}

}  // namespace

void VeinsMobility::prepare(const VehicleInfo& info, const Pose& pose)
{
    Enter_Method_Silent();
    requirePicoseconds();  // here too, for a network that has a plain BridgeManager
    explainTraciCommands();
    if (par("accidentCount").intValue() != 0)
        throw cRuntimeError("Accidents need SUMO. Set accidentCount = 0, and stop the vehicle in ROS");
    info_ = info;
    vehicle_ = findHost();
    const veins::Coord position(pose.x, pose.y, pose.z);
    setStartPosition(position);
    move.setStart(position);
    preInitialize(info.id, position, roadId, pose.speed, headingOf(pose));
    // Veins takes 0 for the time of the last update, and so would refuse the first one at t = 0.
    lastUpdate = -1;
}

void VeinsMobility::setPose(const Pose& pose)
{
    Enter_Method_Silent();
    // nextPosition keeps the z that it finds here.
    move.setStart({move.getStartPos().x, move.getStartPos().y, pose.z});
    yawRate_ = pose.yawRate;
    nextPosition({pose.x, pose.y}, roadId, pose.speed, headingOf(pose), veins::VehicleSignalSet());
    if (!std::exchange(placed_, true))
        becomeObstacle();  // only now do the antennas have a position
}

Pose VeinsMobility::getPose() const
{
    const veins::Coord position = getPositionAt(simTime());
    return {position.x, position.y, position.z, 0 - getHeading().getRad(), getSpeed(), yawRate_};
}

void VeinsMobility::becomeObstacle()
{
    veins::VehicleObstacleControl* obstacles = veins::VehicleObstacleControlAccess().getIfExists();
    if (!obstacles)
        return;
    std::vector<veins::AntennaPosition> antennas;
    for (veins::ChannelAccess* radio : findParts<veins::ChannelAccess>(vehicle_))
        antennas.push_back(radio->getAntennaPosition());
    const auto size = [this](double known, const char* fallback) {
        return known > 0 ? known : par(fallback).doubleValue();
    };
    const double length = size(info_.length, "defaultLength");
    // Veins places an obstacle by the distance from the module's position to its front bumper.
    const double toFront = getHostPositionOffset() + (par("positionIsFrontBumper").boolValue() ? 0 : length / 2);
    obstacle_ = obstacles->add(
        {antennas, this, length, toFront, size(info_.width, "defaultWidth"), size(info_.height, "defaultHeight")});
}

void VeinsMobility::release()
{
    Enter_Method_Silent();
    for (veins::ChannelAccess* radio : findParts<veins::ChannelAccess>(vehicle_)) {
        cModule* nic = radio->getParentModule();
        veins::ChannelAccess::getConnectionManager(nic)->unregisterNic(nic);
        disownFramesInFlight(*radio);
    }
    if (obstacle_)
        veins::VehicleObstacleControlAccess().getIfExists()->erase(std::exchange(obstacle_, nullptr));
}

void VeinsMobility::fixIfHostGetsOutside()
{
    try {
        TraCIMobility::fixIfHostGetsOutside();
    }
    catch (const cRuntimeError&) {
        throw cRuntimeError("Vehicle %s is outside the playground, at (%g, %g). Use ers_bridge.veins.VeinsManager, "
                            "with a playgroundMargin above hostPositionOffset, to leave such vehicles out",
                            inQuotes(info_.id).c_str(), move.getStartPos().x, move.getStartPos().y);
    }
}

}  // namespace ers_bridge
