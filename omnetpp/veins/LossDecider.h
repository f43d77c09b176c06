#pragma once

#include <veins/modules/messages/AirFrame11p_m.h>
#include <veins/modules/phy/Decider80211p.h>
#include <veins/modules/phy/DeciderResult80211.h>

#include "PacketFrame.h"

namespace ers_bridge {

/// Decides as Veins does, and tells the vehicle's BridgeRadio why it has missed one of the bridge's packets.
class LossDecider : public veins::Decider80211p {
public:
    using Decider80211p::Decider80211p;

    BridgeRadio* radio = nullptr;

protected:
    omnetpp::simtime_t processSignalEnd(veins::AirFrame* frame) override
    {
        const auto* frame11p = omnetpp::check_and_cast<veins::AirFrame11p*>(frame);
        if (frame11p->getUnderMinPowerLevel())
            report(*frame, LossCause::TooWeak);
        else if (frame11p->getWasTransmitting() || phy11p->getRadioState() == veins::Radio::TX)
            report(*frame, LossCause::Sending);
        else if (frame != currentSignal.first)
            report(*frame, LossCause::BusyReceiving);
        return Decider80211p::processSignalEnd(frame);
    }

    veins::DeciderResult* checkIfSignalOk(veins::AirFrame* frame) override
    {
        auto* result = static_cast<veins::DeciderResult80211*>(Decider80211p::checkIfSignalOk(frame));
        if (!result->isSignalCorrect())
            report(*frame, result->isCollision() ? LossCause::Collision : LossCause::TooWeak);
        return result;
    }

private:
    void report(const veins::AirFrame& frame, LossCause cause) const
    {
        const auto* packet = dynamic_cast<const PacketFrame*>(frame.getEncapsulatedPacket()->getEncapsulatedPacket());
        if (packet && radio)
            radio->reportLoss(packet->tag(), cause);
    }
};

}  // namespace ers_bridge
