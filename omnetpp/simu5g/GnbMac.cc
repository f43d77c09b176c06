#include <simu5g/stack/mac/NrMacGnb.h>

namespace ers_bridge {

/// See GnbMac.ned.
class GnbMac : public simu5g::NrMacGnb {
public:
    void deleteQueues(simu5g::MacNodeId ue) override
    {
        Enter_Method_Silent();
        NrMacGnb::deleteQueues(ue);
        for (auto& [preamble, requests] : pendingRacRequests_) {
            for (inet::Packet* request : std::exchange(requests, {})) {
                if (request->getTag<simu5g::UserControlInfo>()->getSourceId() == ue)
                    delete request;
                else
                    requests.push_back(request);
            }
        }
    }
};

Define_Module(GnbMac);

}  // namespace ers_bridge
