#include "Channel.h"

#include <utility>

#include "FindPart.h"

using namespace omnetpp;

namespace ers_bridge {

Channel::Channel() : manager_(findPart<BridgeManager>(getSimulation()->getSystemModule(), "BridgeManager"))
{
    if (!manager_)
        throw cRuntimeError("The bridge's channel needs a BridgeManager in the network");
    transform_ = Transform::of(*manager_);
}

Station Channel::antennaOf(const cModule& radio, double x, double y, double z)
{
    if (const auto station = manager_->findStation(&radio))
        return *station;
    const auto [entry, isNew] = antennas_.emplace(radio.getId(), -1 - static_cast<Station>(others_.size()));
    others_.resize(antennas_.size());
    const auto place = transform_.toRos(x, y, z);
    if (std::exchange(others_[-1 - entry->second], place) != place || isNew)
        othersChanged_ = true;
    return entry->second;
}

Channel::Gains Channel::gainsOf(std::int64_t frame, Station sender, double milliwatts)
{
    Gains gains;
    if (!(milliwatts > 0))
        return gains;
    SignalRequest request{frame, sender, 10 * std::log10(milliwatts)};
    if (std::exchange(othersChanged_, false))
        request.others = others_;
    for (const Signal& signal : manager_->askSignals(request))
        gains[signal.station] = signal.milliwatts / milliwatts;
    return gains;
}

}  // namespace ers_bridge
