#include <inet/common/scenario/ScenarioManager.h>
#include <inet/mobility/base/MobilityBase.h>

#include "../modules/IBridgeMobility.h"

using namespace omnetpp;

namespace ers_bridge {

/// See InetMobility.ned.
class InetMobility : public inet::MobilityBase, public IBridgeMobility {
public:
    void prepare(const VehicleInfo&, const Pose& pose) override;
    void setPose(const Pose& pose) override;
    Pose getPose() const override { return pose_; }

    const inet::Coord& getCurrentPosition() override { return lastPosition; }
    const inet::Coord& getCurrentVelocity() override { return velocity_; }
    const inet::Coord& getCurrentAcceleration() override { return inet::Coord::ZERO; }
    const inet::Quaternion& getCurrentAngularPosition() override { return lastOrientation; }
    const inet::Quaternion& getCurrentAngularVelocity() override { return turning_; }
    const inet::Quaternion& getCurrentAngularAcceleration() override { return inet::Quaternion::IDENTITY; }

protected:
    void setInitialPosition() override {}
    void handleSelfMessage(cMessage*) override {}

private:
    void keep(const Pose& pose);

    Pose pose_;
    inet::Coord velocity_;
    inet::Quaternion turning_;
};

Define_Module(InetMobility);

void InetMobility::prepare(const VehicleInfo&, const Pose& pose)
{
    Enter_Method_Silent();
    keep(pose);
    // INET's visualizers learn of a new host this way, and throw for one that they do not know.
    inet::cPreModuleInitNotification notice;
    notice.module = inet::getContainingNode(this);
    notice.module->getParentModule()->emit(POST_MODEL_CHANGE, &notice);
}

void InetMobility::setPose(const Pose& pose)
{
    Enter_Method_Silent();
    keep(pose);
    emitMobilityStateChangedSignal();
}

void InetMobility::keep(const Pose& pose)
{
    pose_ = pose;
    lastPosition = {pose.x, pose.y, pose.z};
    velocity_ = {pose.speed * std::cos(pose.yaw), pose.speed * std::sin(pose.yaw), 0};
    lastOrientation = inet::Quaternion(inet::Coord::Z_AXIS, pose.yaw);
    turning_ = inet::Quaternion(inet::Coord::Z_AXIS, pose.yawRate);
}

}  // namespace ers_bridge
