#include <inet/physicallayer/wireless/common/base/packetlevel/PathLossBase.h>
#include <inet/physicallayer/wireless/common/medium/RadioMedium.h>

#include "../modules/Channel.h"

using namespace omnetpp;
using namespace inet::physicallayer;

namespace ers_bridge {

/// See ChannelPathLoss.ned. It asks for a frame's gains when that goes on air, and keeps them as long as the medium.
class ChannelPathLoss : public PathLossBase, public cListener {
public:
    double computePathLoss(const ITransmission* transmission, const IArrival* arrival) const override
    {
        const auto& reached = reached_.at(transmission->getId());
        const auto found = reached.find(arrival);
        // A radio that has joined since may have the arrival's address of one that has left.
        return found != reached.end() && found->second.place == arrival->getStartPosition() ? found->second.gain : 0;
    }

    double computePathLoss(inet::mps, inet::Hz, inet::m) const override { return NaN; }
    inet::m computeRange(inet::mps, inet::Hz, double) const override { return inet::m(NaN); }

protected:
    void initialize() override
    {
        channel_.emplace();
        medium_ = check_and_cast<RadioMedium*>(getParentModule());
        medium_->subscribe(IRadioMedium::signalAddedSignal, this);
        medium_->subscribe(IRadioMedium::signalRemovedSignal, this);
    }

    void receiveSignal(cComponent*, simsignal_t signal, cObject* object, cObject*) override
    {
        const auto* transmission = check_and_cast<const ITransmission*>(object);
        if (signal == IRadioMedium::signalAddedSignal)
            spread(*transmission);
        else
            reached_.erase(transmission->getId());
    }

    using cListener::finish;
    using cListener::receiveSignal;
    using PathLossBase::finish;
    using PathLossBase::initialize;

private:
    struct Reached {
        inet::Coord place;
        double gain;
    };

    Station antennaOf(const IRadio* radio, const inet::Coord& place)
    {
        return channel_->antennaOf(*check_and_cast<const cModule*>(radio), place.x, place.y, place.z);
    }

    void spread(const ITransmission& transmission)
    {
        std::vector<std::pair<const IArrival*, Station>> receivers;
        medium_->getCommunicationCache()->mapRadios([&](const IRadio* radio) {
            if (const IArrival* arrival = radio ? medium_->getArrival(radio, &transmission) : nullptr)
                receivers.emplace_back(arrival, antennaOf(radio, arrival->getStartPosition()));
        });
        const inet::mW power = check_and_cast<const IScalarSignal*>(transmission.getAnalogModel())->getPower();
        const Station sender = antennaOf(transmission.getTransmitter(), transmission.getStartPosition());
        const auto gains = channel_->gainsOf(transmission.getId(), sender, power.get());
        auto& reached = reached_[transmission.getId()];
        for (const auto& [arrival, antenna] : receivers)
            if (const auto found = gains.find(antenna); found != gains.end())
                reached[arrival] = {arrival->getStartPosition(), found->second};
    }

    std::optional<Channel> channel_;
    RadioMedium* medium_ = nullptr;
    std::unordered_map<int, std::unordered_map<const IArrival*, Reached>> reached_;  // by the transmission's id
};

Define_Module(ChannelPathLoss);

/// See ChannelMedium.ned.
class ChannelMedium : public RadioMedium {
protected:
    bool isPotentialReceiver(const IRadio* radio, const ITransmission* transmission) const override
    {
        const auto* channel = dynamic_cast<const ChannelPathLoss*>(getPathLoss());
        if (channel && channel->computePathLoss(transmission, getArrival(radio, transmission)) == 0)
            return false;
        return RadioMedium::isPotentialReceiver(radio, transmission);
    }
};

Define_Module(ChannelMedium);

}  // namespace ers_bridge
