#include <inet/common/packet/Packet.h>
#include <inet/linklayer/common/QosClassifier.h>
#include <inet/linklayer/common/UserPriorityTag_m.h>

namespace ers_bridge {

/// See PriorityClassifier.ned.
class PriorityClassifier : public inet::QosClassifier {
protected:
    int getUserPriority(omnetpp::cMessage* message) override
    {
        const auto wanted = omnetpp::check_and_cast<inet::Packet*>(message)->findTag<inet::UserPriorityReq>();
        return wanted && wanted->getUserPriority() >= 0 ? wanted->getUserPriority() : defaultUp;
    }
};

Define_Module(PriorityClassifier);

}  // namespace ers_bridge
