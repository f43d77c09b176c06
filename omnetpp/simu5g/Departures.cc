#include <simu5g/stack/rrc/BearerManagement.h>

#include "../modules/BridgeManager.h"
#include "../modules/FindPart.h"

using namespace omnetpp;

namespace ers_bridge {

/// See Departures.ned.
class Departures : public cSimpleModule, public cListener {
protected:
    void initialize() override { getParentModule()->subscribe(BridgeManager::vehicleRemovedSignal, this); }

    void receiveSignal(cComponent*, simsignal_t, cObject* vehicle, cObject*) override
    {
        // In a UE, these delete the entities of every base station, whichever they are given.
        for (auto* bearers : findParts<simu5g::BearerManagement>(check_and_cast<cModule*>(vehicle))) {
            for (const bool isNr : {false, true})
                bearers->deleteLocalRlcQueues(simu5g::NODEID_NONE, isNr);
            bearers->deleteLocalPdcpEntities(simu5g::NODEID_NONE);
        }
    }

    using cListener::finish;
    using cListener::receiveSignal;
    using cSimpleModule::finish;
    using cSimpleModule::initialize;
};

Define_Module(Departures);

}  // namespace ers_bridge
