#include <inet/common/ModuleAccess.h>
#include <inet/physicallayer/wireless/common/analogmodel/packetlevel/ScalarSnir.h>
#include <inet/physicallayer/wireless/common/base/packetlevel/FlatReceiverBase.h>
#include <inet/physicallayer/wireless/common/medium/RadioMedium.h>

#include <unordered_set>

#include "UdpPacketApp.h"

using namespace omnetpp;
using namespace inet::physicallayer;

namespace ers_bridge {

/// See LossCauses.ned.
class LossCauses : public cSimpleModule, public cListener {
protected:
    void initialize() override
    {
        medium_ = inet::getModuleFromPar<RadioMedium>(par("radioMediumModule"), this);
        medium_->subscribe(IRadioMedium::signalArrivalStartedSignal, this);
        medium_->subscribe(IRadioMedium::signalArrivalEndedSignal, this);
    }

    void receiveSignal(cComponent*, simsignal_t signal, cObject* object, cObject*) override
    {
        const auto& reception = *check_and_cast<const IReception*>(object);
        if (signal == IRadioMedium::signalArrivalStartedSignal)
            onStart(reception);
        else if (attempts_.erase(&reception))
            onEnd(reception);
    }

    using cListener::finish;
    using cListener::receiveSignal;
    using cSimpleModule::finish;
    using cSimpleModule::initialize;

private:
    static constexpr auto whole = IRadioSignal::SIGNAL_PART_WHOLE;

    static const FlatReceiverBase& receiverOf(const IReception& reception)
    {
        return *check_and_cast<const FlatReceiverBase*>(reception.getReceiver()->getReceiver());
    }

    void onStart(const IReception& reception)
    {
        const IRadio* radio = reception.getReceiver();
        if (radio->getReceptionInProgress() == reception.getTransmission()) {
            attempts_.insert(&reception);
            return;
        }
        attempts_.erase(&reception);  // one whose radio left in mid-frame may have had this address
        const IListening* listening = medium_->getListening(radio, reception.getTransmission());
        if (!radio->getReceiver()->computeIsReceptionPossible(listening, &reception, whole))
            report(reception, LossCause::TooWeak);
        else if (radio->getReceptionInProgress())
            report(reception, LossCause::BusyReceiving);
        else
            report(reception, LossCause::Sending);
    }

    void onEnd(const IReception& reception)
    {
        auto* cache = const_cast<ICommunicationCache*>(medium_->getCommunicationCache());
        const auto* decision =
            cache->getCachedReceptionDecision(reception.getReceiver(), reception.getTransmission(), whole);
        if (!decision)  // the radio broke off
            report(reception, LossCause::Sending);
        else if (!decision->isReceptionSuccessful())
            report(reception, failsAlone(reception) ? LossCause::TooWeak : LossCause::Collision);
    }

    /// Draws whether a frame that has failed would have failed with no interference too.
    bool failsAlone(const IReception& reception)
    {
        const FlatReceiverBase& receiver = receiverOf(reception);
        const auto errorRate = [&](const ISnir& snir) {
            if (snir.getMin() <= receiver.getSNIRThreshold())
                return 1.0;
            return receiver.getErrorModel() ? receiver.getErrorModel()->computePacketErrorRate(&snir, whole) : 0.0;
        };
        const IRadio* radio = reception.getReceiver();
        const ITransmission* transmission = reception.getTransmission();
        const INoise* noise = medium_->getInterference(radio, transmission)->getBackgroundNoise();
        const double alone = noise ? errorRate(ScalarSnir(&reception, noise)) : 0;
        return uniform(0, errorRate(*medium_->getSNIR(radio, transmission))) < alone;
    }

    static void report(const IReception& reception, LossCause cause)
    {
        const auto tag = UdpPacketApp::tagOf(*reception.getTransmission()->getPacket());
        if (!tag)
            return;
        cModule* host = inet::getContainingNode(check_and_cast<const cModule*>(reception.getReceiver()));
        for (cModule::SubmoduleIterator part(host); !part.end(); ++part)
            if (auto* app = dynamic_cast<UdpPacketApp*>(*part))
                app->reportLoss(tag->packet, cause);
    }

    RadioMedium* medium_ = nullptr;
    std::unordered_set<const IReception*> attempts_;
};

Define_Module(LossCauses);

}  // namespace ers_bridge
