#pragma once

#include <omnetpp.h>

#include <fstream>

#include "../client/Text.h"
#include "BridgeManager.h"

namespace ers_bridge {

/// The base of the modules that write down which base station serves each vehicle. Such a module stands beside the
/// manager, and names a CSV file in its parameter `file`.
class CellLog : public omnetpp::cSimpleModule, public omnetpp::cListener {
protected:
    void initialize() override
    {
        manager_ = omnetpp::check_and_cast<BridgeManager*>(getModuleByPath("^.manager"));
        file_.open(par("file").stdstringValue());
        write("time_ns,id,cell");
    }

    /// `cell` is the base station's index, or -1 for none.
    void note(const omnetpp::cModule* host, int cell)
    {
        if (const BridgeManager::Vehicle* vehicle = manager_->findVehicle(host))
            write(std::to_string(omnetpp::simTime().inUnit(omnetpp::SIMTIME_NS)) + ',' + csvField(vehicle->info.id) +
                  ',' + std::to_string(cell));
    }

    using cListener::finish;
    using cSimpleModule::finish;
    using cSimpleModule::initialize;

private:
    void write(const std::string& line)
    {
        if (!(file_ << line << std::endl))
            throw omnetpp::cRuntimeError("Cannot write %s. Make room on the disk", par("file").str().c_str());
    }

    const BridgeManager* manager_ = nullptr;
    std::ofstream file_;
};

}  // namespace ers_bridge
