#include <inet/linklayer/ieee80211/mac/coordinationfunction/Hcf.h>

using namespace inet::ieee80211;

namespace ers_bridge {

/// See TxopHcf.ned.
class TxopProtection : public SingleProtectionMechanism {
protected:
    omnetpp::simtime_t computeDataOrMgmtFrameDurationField(inet::Packet* packet,
                                                           const inet::Ptr<const Ieee80211DataOrMgmtHeader>& header,
                                                           inet::Packet* next,
                                                           const inet::Ptr<const Ieee80211DataOrMgmtHeader>& nextHeader,
                                                           TxopProcedure* txop, IRecipientQosAckPolicy* policy) override
    {
        const auto alone = SingleProtectionMechanism::computeDataOrMgmtFrameDurationField(packet, header, nullptr,
                                                                                          nullptr, txop, policy);
        // INET sends a multicast only as the first frame of a TXOP.
        if (!nextHeader || nextHeader->getReceiverAddress().isMulticast())
            return alone;
        const auto onAir = rateSelection->computeMode(packet, header, txop)->getDuration(packet->getDataLength());
        if (omnetpp::simTime() + modeSet->getSifsTime() + onAir + alone >= txop->getStart() + txop->getLimit())
            return alone;
        return SingleProtectionMechanism::computeDataOrMgmtFrameDurationField(packet, header, next, nextHeader, txop,
                                                                              policy);
    }
};

Define_Module(TxopProtection);

class TxopHcf : public Hcf {
protected:
    void initialize(int stage) override
    {
        Hcf::initialize(stage);
        singleProtectionMechanism = omnetpp::check_and_cast<TxopProtection*>(getSubmodule("txopProtection"));
    }

    using Hcf::initialize;
};

Define_Module(TxopHcf);

}  // namespace ers_bridge
