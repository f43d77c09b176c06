#include <map>

#include "../inet/UdpPacketApp.h"
#include "../modules/BridgeManager.h"
#include "../modules/FindPart.h"

using namespace omnetpp;

namespace ers_bridge {

/// See RelayApp.ned.
class RelayApp : public UdpPacketApp {
protected:
    void initialize(int stage) override;
    void receiveSignal(cComponent*, simsignal_t signal, cObject* module, cObject*) override;
    void dispatch(inet::Packet* datagram) override;
    void onDatagram(const inet::Packet& datagram) override;

    using UdpPacketApp::initialize;
    using UdpPacketApp::receiveSignal;

private:
    struct Member {
        const UdpPacketApp* app;
        const IBridgeMobility* mobility;
    };

    void relay(const inet::Packet& datagram);

    double range_ = 0;
    std::map<int, Member> members_;  // by the id of the vehicle's module
};

Define_Module(RelayApp);

void RelayApp::initialize(int stage)
{
    UdpPacketApp::initialize(stage);
    if (stage != inet::INITSTAGE_LOCAL)
        return;
    range_ = par("range");
    getSystemModule()->subscribe(BridgeManager::vehicleAddedSignal, this);
    getSystemModule()->subscribe(BridgeManager::vehicleRemovedSignal, this);
}

void RelayApp::receiveSignal(cComponent*, simsignal_t signal, cObject* module, cObject*)
{
    auto* vehicle = check_and_cast<cModule*>(module);
    if (signal == BridgeManager::vehicleRemovedSignal)
        members_.erase(vehicle->getId());
    else if (const auto* app = findPart<UdpPacketApp>(vehicle, "UdpPacketApp"))
        members_[vehicle->getId()] = {app, findPart<IBridgeMobility>(vehicle, "IBridgeMobility")};
}

void RelayApp::dispatch(inet::Packet* datagram)
{
    relay(*std::unique_ptr<inet::Packet>(datagram));
}

void RelayApp::onDatagram(const inet::Packet& datagram)
{
    const inet::L3Address receiver = tagOf(datagram)->receiver;
    if (receiver.isUnspecified() || receiver == getAddress())
        UdpPacketApp::onDatagram(datagram);
    relay(datagram);
}

void RelayApp::relay(const inet::Packet& datagram)
{
    const auto tag = tagOf(datagram);
    const Pose& from = tag->senderPose;
    for (const auto& [id, member] : members_) {
        const Pose to = member.mobility->getPose();
        const bool isNear = std::hypot(to.x - from.x, to.y - from.y, to.z - from.z) <= range_;
        const bool isMeant = tag->receiver.isUnspecified() ? isNear : tag->receiver == member.app->getAddress();
        if (isMeant && member.app->getId() != tag->senderId)
            sendTo(new inet::Packet("relayed packet", datagram.peekData()), member.app->getAddress());
    }
}

}  // namespace ers_bridge
