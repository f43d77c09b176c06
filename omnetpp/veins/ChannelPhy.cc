#include <veins/base/connectionManager/BaseConnectionManager.h>
#include <veins/base/phyLayer/AnalogueModel.h>
#include <veins/modules/phy/PhyLayer80211p.h>

#include <map>

#include "../modules/Channel.h"
#include "../modules/FindPart.h"
#include "LossDecider.h"

using namespace omnetpp;

namespace ers_bridge {
namespace {

/// Only marks a radio as being on the channel. ChannelPhy applies the gains, since it knows whose frame a signal is.
class BridgeChannel : public veins::AnalogueModel {
public:
    using AnalogueModel::AnalogueModel;

    void filterSignal(veins::Signal*) override {}
};

/// A frame that knows its gain, if both its ends are on the channel.
class ChannelFrame : public veins::AirFrame11p {
public:
    using AirFrame11p::AirFrame11p;

    ChannelFrame* dup() const override { return new ChannelFrame(*this); }

    std::optional<double> gain;
};

}  // namespace

/// See ChannelNic.ned.
class ChannelPhy : public veins::PhyLayer80211p {
public:
    ~ChannelPhy() override
    {
        if (air_)
            air_->radios.erase(id_);
    }

protected:
    std::unique_ptr<veins::AnalogueModel> getAnalogueModelFromName(std::string name, ParameterMap& params) override;
    std::unique_ptr<veins::Decider> getDeciderFromName(std::string name, ParameterMap& params) override;
    std::unique_ptr<veins::AirFrame> createAirFrame(cPacket* packet) override;
    void handleUpperMessage(cMessage* message) override;
    void filterSignal(veins::AirFrame* frame) override;

private:
    /// What the radios on the channel share.
    struct Air {
        Channel channel;
        std::map<int, ChannelPhy*> radios;  // by the id of their module
    };

    Station antennaNumber();
    void sendCopy(const ChannelFrame& frame, veins::ChannelAccess& receiver, std::optional<double> gain);

    std::shared_ptr<Air> air_;  // null with other analogue models
    int id_ = 0;
    std::optional<Station> station_;
};

Define_Module(ChannelPhy);

std::unique_ptr<veins::AnalogueModel> ChannelPhy::getAnalogueModelFromName(std::string name, ParameterMap& params)
{
    if (name != "BridgeChannel")
        return PhyLayer80211p::getAnalogueModelFromName(name, params);
    static std::weak_ptr<Air> shared;
    air_ = shared.lock();
    if (!air_)
        shared = air_ = std::make_shared<Air>();
    id_ = getId();
    air_->radios[id_] = this;
    return std::make_unique<BridgeChannel>(this);
}

std::unique_ptr<veins::Decider> ChannelPhy::getDeciderFromName(std::string name, ParameterMap& params)
{
    if (name != "Decider80211p")
        return PhyLayer80211p::getDeciderFromName(name, params);
    protocolId = IEEE_80211;
    cModule* host = findHost();
    auto made = std::make_unique<LossDecider>(this, this, minPowerLevel, ccaThreshold, allowTxDuringRx,
                                              params["centerFrequency"].doubleValue(),
                                              host->isVector() ? host->getIndex() : -1, collectCollisionStatistics);
    made->setPath(getParentModule()->getFullPath());
    made->radio = findPart<BridgeRadio>(host, "BridgeRadio");
    return made;
}

std::unique_ptr<veins::AirFrame> ChannelPhy::createAirFrame(cPacket* packet)
{
    return std::make_unique<ChannelFrame>(packet->getName(), AIR_FRAME);
}

/// Veins would send the frame to all within maxInterfDist. This sends it to those that the channel names, however far.
void ChannelPhy::handleUpperMessage(cMessage* message)
{
    if (!air_ || radio->getCurrentState() != veins::Radio::TX || txOverTimer->isScheduled()) {
        PhyLayer80211p::handleUpperMessage(message);
        return;
    }
    const auto made = encapsMsg(check_and_cast<cPacket*>(message));
    auto& frame = static_cast<ChannelFrame&>(*made);
    frame.setPoa({antennaPosition, antennaHeading.toCoord(), antenna});
    scheduleAfter(frame.getDuration(), txOverTimer);

    std::vector<std::pair<ChannelPhy*, Station>> receivers;
    for (const auto& [id, phy] : air_->radios)
        receivers.emplace_back(phy, phy->antennaNumber());
    const auto gains = air_->channel.gainsOf(frame.getId(), antennaNumber(), frame.getSignal().getMax());
    for (const auto& [phy, number] : receivers)
        if (const auto found = gains.find(number); found != gains.end())
            sendCopy(frame, *phy, found->second);
    for (const auto& [nic, gate] : cc->getGateList(getParentModule()->getId()))
        if (!air_->radios.count(nic->chAccess->getId()))
            sendCopy(frame, *nic->chAccess, std::nullopt);
}

void ChannelPhy::sendCopy(const ChannelFrame& frame, veins::ChannelAccess& receiver, std::optional<double> gain)
{
    const double metres = receiver.getAntennaPosition().getPositionAt().distance(antennaPosition.getPositionAt());
    const simtime_t delay = usePropagationDelay ? metres / veins::BaseWorldUtility::speedOfLight() : 0;
    ChannelFrame* copy = frame.dup();
    copy->gain = gain;
    sendDirect(copy, delay, frame.getDuration(), receiver.gate("radioIn")->getPathStartGate());
}

void ChannelPhy::filterSignal(veins::AirFrame* frame)
{
    if (const auto* known = dynamic_cast<ChannelFrame*>(frame); known && known->gain) {
        frame->getSignal() *= *known->gain;
    }
    else if (air_) {  // from a radio with other analogue models, which may have left since
        Channel::Gains gains;
        const Station own = antennaNumber();
        if (const cModule* sender = frame->getSenderModule()) {
            const veins::Coord from = frame->getPoa().pos.getPositionAt();
            const Station number = air_->channel.antennaOf(*sender, from.x, from.y, from.z);
            gains = air_->channel.gainsOf(frame->getId(), number, frame->getSignal().getMax());
        }
        frame->getSignal() *= gains[own];
    }
    PhyLayer80211p::filterSignal(frame);
}

Station ChannelPhy::antennaNumber()
{
    if (!station_ || *station_ < 0) {
        const veins::Coord place = antennaPosition.getPositionAt();
        station_ = air_->channel.antennaOf(*this, place.x, place.y, place.z);
    }
    return *station_;
}

}  // namespace ers_bridge
