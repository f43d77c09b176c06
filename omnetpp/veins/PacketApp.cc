#include <veins/base/modules/BaseApplLayer.h>
#include <veins/base/phyLayer/PhyToMacControlInfo.h>
#include <veins/modules/mac/ieee80211p/Mac1609_4.h>
#include <veins/modules/messages/PhyControlMessage_m.h>
#include <veins/modules/phy/DeciderResult80211.h>

#include <algorithm>
#include <cmath>
#include <deque>
#include <limits>

#include "../modules/FindPart.h"
#include "PacketFrame.h"

using namespace omnetpp;

namespace ers_bridge {

/// Carries the bridge's packets over a Nic80211p. See PacketApp.ned.
class PacketApp : public veins::BaseApplLayer, public BridgeRadio {
public:
    void initialize(int stage) override;
    void transmit(const Packet& packet) override;
    std::vector<PacketTag> takeQueued() override;
    bool reportsOnAir() const override { return true; }
    std::optional<double> takeBusySeconds() override;

protected:
    void handleLowerMsg(cMessage* message) override;
    void receiveSignal(cComponent*, simsignal_t, bool, cObject*) override;

    using BaseApplLayer::receiveSignal;

private:
    struct Queued {
        PacketTag tag;
        bool sent = false;
    };

    veins::LAddress::L2Type addressOf(const Packet& packet) const;
    std::deque<Queued>::iterator find(const PacketTag& tag);
    void forget(const PacketTag& tag);

    veins::DemoBaseApplLayerToMac1609_4Interface* mac_ = nullptr;
    std::int64_t maxPacketSize_ = 0;
    int userPriority_ = 0;
    std::deque<Queued> queued_;  // what is in the MAC's four queues
    PacketTag lastCopied_;
    std::optional<simtime_t> busySince_;
    simtime_t busyTime_;
    std::shared_ptr<FrameHooks> hooks_;
};

Define_Module(PacketApp);

void PacketApp::initialize(int stage)
{
    BaseApplLayer::initialize(stage);
    if (stage != 0)
        return;
    auto* mac = findPart<veins::Mac1609_4>(getParentModule(), "Mac1609_4");
    if (!mac)
        throw cRuntimeError("PacketApp needs a Nic80211p beside it");
    mac->subscribe(veins::Mac1609_4::sigSentPacket, this);
    mac->subscribe(veins::Mac1609_4::sigChannelBusy, this);
    mac_ = mac;
    maxPacketSize_ = par("maxPacketSize").intValue();
    userPriority_ = par("userPriority");
    if (userPriority_ < 0 || userPriority_ > 7)
        throw cRuntimeError("userPriority must be between 0 and 7, not %d", userPriority_);
    hooks_ = std::make_shared<FrameHooks>();
    hooks_->copied = [this](const PacketTag& tag) { lastCopied_ = tag; };
    hooks_->deleted = [this](const PacketTag& tag) { forget(tag); };
}

void PacketApp::transmit(const Packet& packet)
{
    Enter_Method_Silent();
    if (packet.size > maxPacketSize_) {
        reportUnsent(packet.tag, UnsentReason::TooLarge);
        return;
    }
    auto* frame = new PacketFrame(packet.tag, hooks_);
    frame->setRecipientAddress(addressOf(packet));
    frame->setChannelNumber(static_cast<int>(veins::Channel::cch));
    frame->setUserPriority(packet.priority.value_or(userPriority_));
    frame->setBitLength(headerLength + 8 * packet.size);
    if (packet.powerDbm) {
        auto* control = new veins::PhyControlMessage();
        control->setTxPower_mW(std::pow(10, *packet.powerDbm / 10));
        frame->setControlInfo(control);
    }
    queued_.push_back({packet.tag});
    sendDown(frame);
}

veins::LAddress::L2Type PacketApp::addressOf(const Packet& packet) const
{
    if (packet.broadcast)
        return veins::LAddress::L2BROADCAST();
    if (const auto* receiver = dynamic_cast<const PacketApp*>(packet.receiver))
        return receiver->mac_->getMACAddress();
    // A real sender would not know that its receiver has gone, so the frame takes up the air as usual.
    return std::numeric_limits<veins::LAddress::L2Type>::max();
}

void PacketApp::receiveSignal(cComponent*, simsignal_t signal, bool value, cObject*)
{
    if (signal == veins::Mac1609_4::sigChannelBusy) {
        busyTime_ += simTime() - busySince_.value_or(simTime());
        busySince_ = value ? std::optional(simTime()) : std::nullopt;
    }
    else if (const auto found = find(lastCopied_); found != queued_.end()) {
        // The MAC has put on air the frame that it has just copied.
        found->sent = true;
        reportOnAir(found->tag);
    }
}

std::optional<double> PacketApp::takeBusySeconds()
{
    if (busySince_)
        busyTime_ += simTime() - *std::exchange(busySince_, simTime());
    return std::exchange(busyTime_, SIMTIME_ZERO).dbl();
}

std::deque<PacketApp::Queued>::iterator PacketApp::find(const PacketTag& tag)
{
    return std::find_if(queued_.begin(), queued_.end(), [&](const Queued& entry) {
        return entry.tag.id == tag.id && entry.tag.session == tag.session;
    });
}

void PacketApp::forget(const PacketTag& tag)
{
    const auto found = find(tag);
    if (found == queued_.end())
        return;
    if (!found->sent)
        reportUnsent(tag, UnsentReason::QueueFull);
    queued_.erase(found);
}

std::vector<PacketTag> PacketApp::takeQueued()
{
    std::vector<PacketTag> unsent;
    for (const Queued& entry : std::exchange(queued_, {}))
        if (!entry.sent)
            unsent.push_back(entry.tag);
    return unsent;
}

void PacketApp::handleLowerMsg(cMessage* message)
{
    const std::unique_ptr<cMessage> owned(message);
    if (const auto* frame = dynamic_cast<PacketFrame*>(message)) {  // other applications share the air
        const auto* result =
            check_and_cast<veins::DeciderResult80211*>(veins::PhyToMacControlInfo::getDeciderResult(message));
        reportReception(frame->tag(), result->getRecvPower_dBm());
    }
}

}  // namespace ers_bridge
