#include <inet/common/ModuleAccess.h>

#include "../modules/CellLog.h"

using namespace omnetpp;

namespace ers_bridge {

/// See ServingCells.ned.
class ServingCells : public CellLog {
protected:
    void initialize() override
    {
        CellLog::initialize();
        getParentModule()->subscribe("servingCell", this);
    }

    /// Simu5G numbers its base stations from 1, and each UE also has an LTE stack, which stays idle.
    void receiveSignal(cComponent* source, simsignal_t, intval_t nodeId, cObject*) override
    {
        if (source->par("isNr").boolValue())
            note(inet::getContainingNode(check_and_cast<cModule*>(source)), nodeId - 1);
    }

    using CellLog::initialize;
    using CellLog::receiveSignal;
};

Define_Module(ServingCells);

}  // namespace ers_bridge
