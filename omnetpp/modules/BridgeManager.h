#pragma once

#include <omnetpp.h>

#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "../client/Turns.h"
#include "IBridgeMobility.h"
#include "Transform.h"

namespace ers_bridge {

class Connection;
class Exchange;
class ModuleFactory;
class PacketExchange;
class PoseTrace;
class TurnExchange;

/// Asks the bridge for a step at a time, and creates, moves and deletes vehicle modules to match.
/// See BridgeManager.ned.
class BridgeManager : public omnetpp::cSimpleModule {
public:
    /// The value of these two is the vehicle's module: initialized and placed, or about to finish.
    static const omnetpp::simsignal_t vehicleAddedSignal;
    static const omnetpp::simsignal_t vehicleRemovedSignal;
    /// Emitted at the end of each step, with the number of vehicle modules.
    static const omnetpp::simsignal_t stepSignal;

    struct Vehicle {
        VehicleInfo info;
        omnetpp::cModule* module = nullptr;  ///< null while it is left out
        IBridgeMobility* mobility = nullptr;
    };

    struct Counts {
        std::int64_t steps = 0;
        std::int64_t spawned = 0;  ///< modules created
        std::int64_t despawned = 0;  ///< modules deleted
        std::int64_t posesApplied = 0;
        std::int64_t posesLeftOut = 0;
        std::int64_t reconnects = 0;
    };

    BridgeManager();
    ~BridgeManager() override;

    /// The vehicles that have a module, oldest module first. The pointers hold until the next step.
    std::vector<const Vehicle*> getVehicles() const;

    /// The vehicle whose module this is, or null. The pointer holds until the next step.
    const Vehicle* findVehicle(const omnetpp::cModule* module) const;

    /// With exact timing: the station of the vehicle that this module is, or is a part of.
    std::optional<Station> findStation(const omnetpp::cModule* module) const;

    /// Asks the bridge's channel. The result holds until the next call. Radios use it through Channel.
    const std::vector<Signal>& askSignals(const SignalRequest& request);

    const Counts& getCounts() const { return counts_; }

    /// The bridge's account of the session, once this module has finished.
    const std::optional<Summary>& getSummary() const { return summary_; }

protected:
    void initialize() override;
    void handleMessage(omnetpp::cMessage* message) override;
    void finish() override;
    void refreshDisplay() const override;

    /// Whether a vehicle can have a module at this pose, which is in OMNeT++'s coordinates.
    /// While it cannot, it is left out.
    virtual bool admits(const VehicleInfo&, const Pose&) { return true; }

private:
    class TurnEvent;

    struct Slot : Vehicle {
        bool present = false;
        bool leftOut = false;
        int moduleId = -1;
    };

    void runStep();
    void takeTurn();
    void scheduleTurn(omnetpp::SimTime time);
    void endTurnBy(std::int64_t untilNs);
    Exchange& exchange() const;
    void apply(const Step& step, bool newSession);
    void followDelta(const Step& step);
    void realign(const Step& step);
    Slot& slotFor(Handle handle);
    void place(Handle handle, const Pose& pose);
    void createModule(Handle handle, const Pose& pose);
    void deleteModuleOf(Slot& slot);
    void despawn(Slot& slot);
    void checkAlive(const Slot& slot) const;
    void record(const Step& step);
    void writeTrace(const Step& step);
    void scheduleAirTimer();
    void recordSummary(const Summary& summary);

    Transform transform_;
    std::int64_t startNs_ = 0;
    std::unique_ptr<Connection> connection_;
    std::unique_ptr<ModuleFactory> factory_;
    std::unique_ptr<PacketExchange> packets_;
    std::shared_ptr<TurnExchange> turns_;  // in place of packets_, with exact timing
    std::unique_ptr<PoseTrace> trace_;
    omnetpp::cMessage* stepTimer_ = nullptr;
    omnetpp::cMessage* airTimer_ = nullptr;
    omnetpp::cEvent* turnEvent_ = nullptr;  // the event set owns it
    std::int64_t untilNs_ = 0;  // of the present turn
    std::optional<Step> dueStep_;  // with exact timing, it comes a nanosecond before its time
    bool draining_ = false;

    std::vector<Slot> slots_;  // by handle, so that moving a vehicle needs no look-up
    std::map<int, Handle> handleByModuleId_;
    std::optional<std::int64_t> lastStampNs_;
    Counts counts_;
    std::optional<Summary> summary_;
};

}  // namespace ers_bridge
