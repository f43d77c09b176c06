#include "BridgeManager.h"

#include <climits>
#include <unordered_map>

#include "../client/Text.h"
#include "Connection.h"
#include "FindPart.h"
#include "ModuleFactory.h"
#include "PacketExchange.h"
#include "PoseTrace.h"
#include "TurnExchange.h"

using namespace omnetpp;

namespace ers_bridge {

Define_Module(BridgeManager);

const simsignal_t BridgeManager::vehicleAddedSignal = registerSignal("bridgeVehicleAdded");
const simsignal_t BridgeManager::vehicleRemovedSignal = registerSignal("bridgeVehicleRemoved");
const simsignal_t BridgeManager::stepSignal = registerSignal("bridgeStep");

namespace {

const simsignal_t ageSignal = cComponent::registerSignal("bridgeSnapshotAge");
const simsignal_t lagSignal = cComponent::registerSignal("bridgeLag");
const simsignal_t reconnectSignal = cComponent::registerSignal("bridgeReconnect");

std::int64_t nowNs()
{
    return simTime().inUnit(SIMTIME_NS);
}

bool sameBuild(const VehicleInfo& a, const VehicleInfo& b)
{
    return a.type == b.type && a.length == b.length && a.width == b.width && a.height == b.height;
}

}  // namespace

/// Where a live run's turns end depends on the wall clock. OMNeT++'s fingerprint leaves out events that are no
/// messages.
class BridgeManager::TurnEvent : public cEvent {
public:
    TurnEvent(BridgeManager& manager, SimTime time) : cEvent("turn"), manager_(manager)
    {
        setArrivalTime(time);
        // Last in its instant: a turn that ends before t has run all events up to t - 1 ns.
        setSchedulingPriority(SHRT_MAX);
    }

    cEvent* dup() const override { throw cRuntimeError("A turn cannot be copied"); }
    cObject* getTargetObject() const override { return &manager_; }

    void execute() override
    {
        BridgeManager& manager = manager_;
        delete std::exchange(manager.turnEvent_, nullptr);
        const cContextSwitcher context(&manager);
        manager.takeTurn();
        manager.scheduleAirTimer();
    }

private:
    BridgeManager& manager_;
};

BridgeManager::BridgeManager() = default;

BridgeManager::~BridgeManager()
{
    cancelAndDelete(stepTimer_);
    cancelAndDelete(airTimer_);
    if (turns_)
        turns_->abandon();
}

void BridgeManager::initialize()
{
    if (SimTime::getScaleExp() > SIMTIME_NS)
        throw cRuntimeError(
            "The bridge counts in nanoseconds. Set simtime-resolution to ns or finer, and with Veins to ps");
    const double startNs = par("startTime").doubleValue() * 1e9;
    if (!(startNs >= 0 && startNs < SimTime::getMaxTime().dbl() * 1e9))
        throw cRuntimeError("startTime must be between 0 and the end of simulated time, not %s",
                            par("startTime").str().c_str());

    transform_ = Transform::of(*this);
    connection_ = std::make_unique<Connection>(*this);
    factory_ = std::make_unique<ModuleFactory>(*this);
    packets_ = std::make_unique<PacketExchange>();
    if (const std::string path = par("poseTraceFile").stdstringValue(); !path.empty())
        trace_ = std::make_unique<PoseTrace>(path);

    airTimer_ = new cMessage("air");
    stepTimer_ = new cMessage("step");
    // First in its instant: whatever else happens at a step's time sees that step's poses.
    stepTimer_->setSchedulingPriority(SHRT_MIN);
    startNs_ = std::llround(startNs);
    scheduleAt(SimTime(startNs_, SIMTIME_NS), stepTimer_);
}

void BridgeManager::handleMessage(cMessage* message)
{
    if (message == airTimer_) {
        exchange().transmitDue(nowNs());
    }
    else if (turns_) {
        apply(*std::exchange(dueStep_, std::nullopt), false);
    }
    else if (counts_.steps == 0 && connection_->openExact()) {
        const std::int64_t delayNs = std::llround(par("stackDelay").doubleValue() * 1e9);
        turns_ = std::make_shared<TurnExchange>([this, delayNs](std::int64_t arrivalNs) {
            if (!draining_ && arrivalNs + delayNs + 1 < untilNs_)
                endTurnBy(arrivalNs + delayNs + 1);
        });
        takeTurn();
    }
    else {
        runStep();
    }
    scheduleAirTimer();
}

Exchange& BridgeManager::exchange() const
{
    return turns_ ? static_cast<Exchange&>(*turns_) : *packets_;
}

void BridgeManager::takeTurn()
{
    if (draining_)
        endSimulation();
    const auto turn = connection_->turn(untilNs_, turns_->takeOutcomes(untilNs_));
    if (!turn)
        endSimulation();
    if (untilNs_ == 0)
        getSimulation()->getScheduler()->executionResumed();
    turns_->accept(turn->grant);
    if (turn->step && !turn->step->finished) {
        dueStep_ = *turn->step;
        scheduleAt(SimTime(untilNs_, SIMTIME_NS), stepTimer_);
    }
    draining_ = turn->grant.end;
    if (draining_) {
        turns_->stopSending();
        scheduleTurn(simTime() + par("drainTime").doubleValue());
    }
    else {
        endTurnBy(turn->grant.untilNs);
    }
}

void BridgeManager::endTurnBy(std::int64_t untilNs)
{
    Enter_Method_Silent();
    untilNs_ = untilNs;
    scheduleTurn(SimTime(untilNs - 1, SIMTIME_NS));
}

void BridgeManager::scheduleTurn(SimTime time)
{
    if (time < simTime())
        throw cRuntimeError("A turn cannot end in the past, at t=%s s", time.str().c_str());
    if (turnEvent_)
        delete getSimulation()->getFES()->remove(turnEvent_);
    turnEvent_ = new TurnEvent(*this, time);
    getSimulation()->insertEvent(turnEvent_);
}

void BridgeManager::runStep()
{
    const auto [step, newSession] = connection_->step(nowNs(), packets_->takeReport());
    if (!step)
        endSimulation();
    if (newSession) {
        // Otherwise a real-time scheduler would hurry to make up the time spent on connecting.
        getSimulation()->getScheduler()->executionResumed();
        packets_->startSession();
        if (counts_.steps > 0)
            emit(reconnectSignal, static_cast<intval_t>(++counts_.reconnects));
    }
    packets_->enqueue(step->transmissions);
    // After its end a replay repeats its last snapshot. Apply that only if no step has had it yet.
    if (!step->finished || step->stampNs != lastStampNs_)
        apply(*step, newSession);
    if (step->finished)
        endSimulation();
    scheduleAt(SimTime(startNs_ + stepTimeNs(connection_->timestep(), counts_.steps), SIMTIME_NS), stepTimer_);
}

void BridgeManager::apply(const Step& step, bool newSession)
{
    if (newSession)
        realign(step);
    else
        followDelta(step);
    for (std::size_t i = 0; i < step.poses.size(); ++i)
        place(step.handles[i], transform_(step.poses[i]));
    ++counts_.steps;
    lastStampNs_ = step.stampNs;
    record(step);
}

void BridgeManager::followDelta(const Step& step)
{
    for (const Handle handle : step.despawned)
        despawn(slots_[handle]);
    for (const Spawn& spawn : step.spawned) {
        Slot& slot = slotFor(spawn.handle);
        slot.info = spawn.info;
        slot.present = true;
    }
}

/// A new session spawns everyone. Those whom we have already keep their modules.
void BridgeManager::realign(const Step& step)
{
    std::unordered_map<std::string, const Spawn*> announced;
    for (const Spawn& spawn : step.spawned)
        announced[spawn.info.id] = &spawn;
    for (Slot& slot : slots_) {
        const auto found = announced.find(slot.info.id);
        if (slot.present && (found == announced.end() || !sameBuild(slot.info, found->second->info)))
            despawn(slot);
    }
    for (const Slot& kept : std::exchange(slots_, {})) {
        if (!kept.present)
            continue;
        const Handle handle = announced.at(kept.info.id)->handle;
        slotFor(handle) = kept;
        if (kept.module)
            handleByModuleId_[kept.moduleId] = handle;
    }
    followDelta(step);
}

BridgeManager::Slot& BridgeManager::slotFor(Handle handle)
{
    if (handle >= slots_.size())
        slots_.resize(handle + 1);
    return slots_[handle];
}

void BridgeManager::place(Handle handle, const Pose& pose)
{
    Slot& slot = slots_[handle];
    if (slot.module)
        checkAlive(slot);
    else if (!exchange().wants(slot.info.id))
        return;
    if (!admits(slot.info, pose)) {
        ++counts_.posesLeftOut;
        if (!std::exchange(slot.leftOut, true)) {
            exchange().leaveOut(slot.info.id);
            deleteModuleOf(slot);
        }
        return;
    }
    ++counts_.posesApplied;
    if (slot.module)
        slot.mobility->setPose(pose);
    else
        createModule(handle, pose);
}

void BridgeManager::createModule(Handle handle, const Pose& pose)
{
    Slot& slot = slots_[handle];
    cModule* module = factory_->build(slot.info);
    auto* mobility = findPart<IBridgeMobility>(module, "IBridgeMobility");
    if (!mobility)
        throw cRuntimeError("The vehicle module type %s cannot be moved. Give it a submodule that implements "
                            "IBridgeMobility: ers_bridge.BridgeMobility, or ers_bridge.veins.VeinsMobility",
                            module->getNedTypeName());
    slot.module = module;
    slot.moduleId = module->getId();
    slot.mobility = mobility;
    slot.leftOut = false;
    handleByModuleId_[slot.moduleId] = handle;
    ++counts_.spawned;

    exchange().attach(slot.info.id, findPart<BridgeRadio>(module, "BridgeRadio"));
    mobility->prepare(slot.info, pose);
    module->scheduleStart(simTime());
    module->callInitialize();
    mobility->setPose(pose);

    // Tells, in the result file, which vehicle a module was.
    opp_string_map attributes;
    attributes["vehicleId"] = slot.info.id;
    attributes["vehicleType"] = slot.info.type;
    getEnvir()->recordScalar(module, "spawnTime", simTime().dbl(), &attributes);
    emit(vehicleAddedSignal, module);
}

void BridgeManager::deleteModuleOf(Slot& slot)
{
    if (!slot.module)
        return;
    emit(vehicleRemovedSignal, slot.module);
    slot.mobility->release();
    slot.module->callFinish();
    handleByModuleId_.erase(slot.moduleId);
    slot.mobility = nullptr;
    std::exchange(slot.module, nullptr)->deleteModule();
    ++counts_.despawned;
}

void BridgeManager::despawn(Slot& slot)
{
    if (slot.module)
        checkAlive(slot);
    exchange().remove(slot.info.id);
    deleteModuleOf(slot);
    slot = {};
}

void BridgeManager::checkAlive(const Slot& slot) const
{
    if (!getSimulation()->getComponent(slot.moduleId))
        throw cRuntimeError("The module of vehicle %s was deleted by another module. Leave that to the manager: "
                            "a vehicle goes when its publisher drops it",
                            inQuotes(slot.info.id).c_str());
}

void BridgeManager::record(const Step& step)
{
    // OMNeT++'s fingerprint sees only events. With the poses added, it also pins where everyone was.
    if (cFingerprintCalculator* fingerprint = getSimulation()->getFingerprintCalculator()) {
        for (const Vehicle* vehicle : getVehicles()) {
            const Pose pose = vehicle->mobility->getPose();
            for (const double value : {pose.x, pose.y, pose.z, pose.yaw, pose.speed})
                fingerprint->addExtraData(value);
        }
    }
    if (trace_)
        writeTrace(step);
    if (step.age)
        emit(ageSignal, *step.age);
    if (step.lag)
        emit(lagSignal, *step.lag);
    emit(stepSignal, static_cast<intval_t>(handleByModuleId_.size()));
}

/// Lists the modules of the network, not our own slots, so that the trace shows what is really there.
void BridgeManager::writeTrace(const Step& step)
{
    trace_->beginStep(simTime(), step.stampNs);
    for (const cModule* module : factory_->modules()) {
        const Vehicle* vehicle = findVehicle(module);
        if (!vehicle)
            throw cRuntimeError("%s stands for no vehicle. Create other modules in a vector of their own",
                                module->getFullPath().c_str());
        trace_->add(vehicle->info.id, *module, vehicle->mobility->getPose());
    }
    trace_->endStep();
}

void BridgeManager::scheduleAirTimer()
{
    if (const auto airNs = exchange().nextAirNs())
        rescheduleAt(SimTime(*airNs, SIMTIME_NS), airTimer_);
    else
        cancelEvent(airTimer_);
}

std::vector<const BridgeManager::Vehicle*> BridgeManager::getVehicles() const
{
    std::vector<const Vehicle*> vehicles;
    for (const auto& [moduleId, handle] : handleByModuleId_) {
        checkAlive(slots_[handle]);
        vehicles.push_back(&slots_[handle]);
    }
    return vehicles;
}

const BridgeManager::Vehicle* BridgeManager::findVehicle(const cModule* module) const
{
    const auto found = module ? handleByModuleId_.find(module->getId()) : handleByModuleId_.end();
    return found == handleByModuleId_.end() ? nullptr : &slots_[found->second];
}

std::optional<Station> BridgeManager::findStation(const cModule* module) const
{
    for (; module && turns_; module = module->getParentModule())
        if (const Vehicle* vehicle = findVehicle(module))
            return turns_->stationOf(vehicle->info.id);
    return std::nullopt;
}

const std::vector<Signal>& BridgeManager::askSignals(const SignalRequest& request)
{
    return connection_->signals(request);
}

/// Only a GUI calls this, and only when it draws.
void BridgeManager::refreshDisplay() const
{
    for (const Vehicle* vehicle : getVehicles()) {
        const Pose pose = vehicle->mobility->getPose();
        cDisplayString& display = vehicle->module->getDisplayString();
        display.setTagArg("p", 0, std::to_string(pose.x).c_str());
        display.setTagArg("p", 1, std::to_string(pose.y).c_str());
    }
}

void BridgeManager::finish()
{
    recordScalar("modules", factory_->modules().size());
    recordScalar("spawned", counts_.spawned);
    recordScalar("despawned", counts_.despawned);
    recordScalar("steps", counts_.steps);
    recordScalar("posesApplied", counts_.posesApplied);
    recordScalar("posesLeftOut", counts_.posesLeftOut);
    recordScalar("reconnects", counts_.reconnects);

    if (turns_) {
        summary_ = connection_->closeTurns(turns_->endRun());
    }
    else {
        packets_->endRun();
        summary_ = connection_->close(packets_->takeReport());
    }
    if (summary_)
        recordSummary(*summary_);
}

void BridgeManager::recordSummary(const Summary& summary)
{
    // A scalar cannot hold 64 bits: its value is the first 32, and the attribute has them all.
    opp_string_map attributes;
    attributes["hex"] = summary.fingerprint;
    getEnvir()->recordScalar(this, "bridgeFingerprint", std::stoul(summary.fingerprint.substr(0, 8), nullptr, 16),
                             &attributes);
    if (summary.offered > 0 && summary.sent == 0) {
        std::string reasons;
        for (const auto& [reason, count] : summary.refused)
            reasons += (reasons.empty() ? "" : ", ") + std::to_string(count) + " as " + reason;
        warn("none of the " + std::to_string(summary.offered) + " packets offered were sent. Refused: " + reasons +
             (par("packets").boolValue() ? "" : ". Set the manager's packets = true"));
    }
    if (!par("packets").boolValue())
        return;
    recordScalar("packetsOffered", summary.offered);
    recordScalar("packetsSent", summary.sent);
    recordScalar("packetsDelivered", summary.delivered);
    for (const auto& [reason, count] : summary.refused)
        recordScalar(("packetsRefused:" + reason).c_str(), count);
}

}  // namespace ers_bridge
