#include "Connection.h"

#include <iostream>

using namespace omnetpp;

namespace ers_bridge {
namespace {

constexpr char startAdvice[] =
    ". Start the bridge, and check bridgeHost and bridgePort; connectRetries and responseTimeout set how long to wait";

/// Ctrl-C in Cmdenv. A GUI is not asked: there it means "pause", which must not end the session.
bool userWantsToQuit()
{
    return !getEnvir()->isGUI() && getEnvir()->idle();
}

void warnOfStepTiming(const std::string& cause)
{
    warn(cause + ". So each packet is delayed by a step; exact = false says that this is meant");
}

}  // namespace

void warn(const std::string& message)
{
    EV_STATICCONTEXT
    EV_WARN << message << std::endl;
    std::cerr << "ers_bridge: " << message << std::endl;
}

Connection::Connection(const cModule& manager) : reconnect_(manager.par("reconnect").boolValue())
{
    options_.host = manager.par("bridgeHost").stdstringValue();
    options_.port = manager.par("bridgePort");
    options_.connectRetries = manager.par("connectRetries");
    options_.connectRetryInterval = manager.par("connectRetryInterval");
    options_.responseTimeout = manager.par("responseTimeout");
    options_.packed = manager.par("packed");
    options_.packets = manager.par("packets");
    options_.tokenFile = manager.par("tokenFile").stdstringValue();
    if (options_.packets && manager.par("exact").boolValue()) {
        if (reconnect_ || manager.par("startTime").doubleValue() != 0)
            warnOfStepTiming("exact timing needs reconnect = false and startTime = 0s");
        else
            options_.exact = {std::llround(manager.par("stackDelay").doubleValue() * 1e9),
                              std::llround(manager.par("edgeSpread").doubleValue() * 1e9)};
    }
    const cConfigurationEx* config = getEnvir()->getConfigEx();
    options_.seed = std::stoll(config->getVariable(CFGVAR_SEEDSET));
    const char* name = config->getActiveConfigName();
    options_.run = RunName{name, config->getActiveRunNumber(), config->getNumRunsInConfig(name)};
    // An ordinary step gets time to end, so that Ctrl-C still closes the session in good order.
    options_.interrupted = [this] { return secondsWaited() > 0.5 && userWantsToQuit(); };
    options_.onWait = [this](const std::string& reason) { explainWait(reason); };
}

Connection::Answer Connection::step(std::int64_t timeNs, const RadioReport& report)
{
    startWaiting();
    try {
        Answer answer;
        if (!std::exchange(stepped_, true) || !client_) {
            answer = {&open(timeNs), true};
        }
        else {
            try {
                answer = {&client_->step(timeNs, report), false};
            }
            catch (const LinkError& loss) {
                if (userWantsToQuit())  // one Ctrl-C often ends the bridge too
                    throw Interrupted();
                answer = {&reopen(timeNs, loss), true};
            }
        }
        hadSnapshot_ = answer.step->stampNs.has_value();
        return answer;
    }
    catch (const Interrupted&) {
        client_.reset();
        return {};
    }
    catch (const Error& error) {
        client_.reset();
        throw cRuntimeError("%s", error.what());
    }
}

bool Connection::openExact()
{
    if (!options_.exact)
        return false;
    startWaiting();
    try {
        connect();
    }
    catch (const Interrupted&) {
        throw cTerminationException(E_CANCEL);
    }
    catch (const LinkError& error) {
        throw cRuntimeError("%s%s", error.what(), startAdvice);
    }
    catch (const Error& error) {
        throw cRuntimeError("%s", error.what());
    }
    if (!client_->isExact())
        warnOfStepTiming("this bridge does not offer exact timing: it is old, or replays a recording with step timing");
    return client_->isExact();
}

std::optional<Client::Turn> Connection::turn(std::int64_t timeNs, const Outcomes& outcomes)
{
    startWaiting();
    try {
        return client_->turn(timeNs, outcomes);
    }
    catch (const Interrupted&) {
        client_.reset();
        return std::nullopt;
    }
    catch (const Error& error) {
        client_.reset();
        throw cRuntimeError("%s", error.what());
    }
}

const std::vector<Signal>& Connection::signals(const SignalRequest& request)
{
    if (!client_)
        throw cRuntimeError("A frame is sent on the bridge's channel, but the bridge is not connected");
    try {
        return client_->signals(request);
    }
    catch (const Error& error) {
        client_.reset();
        throw cRuntimeError("%s", error.what());
    }
}

void Connection::connect()
{
    client_ = std::make_unique<Client>(options_);
    timestep_ = client_->timestep();
}

const Step& Connection::open(std::int64_t timeNs)
{
    try {
        if (!client_)
            connect();
        return client_->step(timeNs);
    }
    catch (const LinkError& error) {
        throw Error(error.what() + std::string(startAdvice));
    }
}

const Step& Connection::reopen(std::int64_t timeNs, const LinkError& loss)
{
    std::string cause = loss.what();
    if (!reconnect_)
        throw Error(cause + ". See the bridge's log. To outlast this, set reconnect = true or raise responseTimeout");
    warn(cause + "; reconnecting at t=" + simTime().str() + " s");

    ClientOptions once = options_;
    once.connectRetries = 0;
    for (int attempt = 0; attempt <= options_.connectRetries; ++attempt) {
        client_.reset();
        if (attempt > 0)
            sleepFor(options_.connectRetryInterval, options_.interrupted);
        try {
            client_ = std::make_unique<Client>(once);
            if (client_->timestep() != timestep_)
                throw Error("the bridge came back with a timestep of " + std::to_string(client_->timestep()) +
                            " s, not " + std::to_string(timestep_) + " s. Restart it with the same timestep");
            return awaitSnapshot(timeNs);
        }
        catch (const LinkError& error) {
            cause = error.what();
        }
        catch (const BridgeError& error) {
            if (error.code() != "busy")  // it may not have noticed yet that our old session is dead
                throw;
            cause = error.what();
        }
        explainWait(cause);
    }
    throw Error("could not reconnect: " + cause + ". Restart the bridge sooner, or raise connectRetries");
}

/// A bridge that has just started has heard no publisher yet. Believing its empty world would
/// delete every module, so the request is repeated while simulated time stands still.
const Step& Connection::awaitSnapshot(std::int64_t timeNs)
{
    constexpr double interval = 0.05;
    const double giveUpAt = secondsWaited() + options_.responseTimeout;
    while (true) {
        const Step& step = client_->step(timeNs);
        const bool saysNothing = !step.stampNs && !step.finished && step.poses.empty() && step.transmissions.empty();
        if (!saysNothing || !hadSnapshot_ || secondsWaited() > giveUpAt)
            return step;
        explainWait("it has no snapshot yet");
        sleepFor(interval, options_.interrupted);
    }
}

std::optional<Summary> Connection::close(const RadioReport& report)
{
    return closeWith([&](Client& client) { return client.close(report); });
}

std::optional<Summary> Connection::closeTurns(const Outcomes& outcomes)
{
    return closeWith([&](Client& client) { return client.closeTurns(outcomes); });
}

std::optional<Summary> Connection::closeWith(const std::function<std::optional<Summary>(Client&)>& close)
{
    const std::unique_ptr<Client> client = std::move(client_);
    if (!client)
        return std::nullopt;
    startWaiting();
    try {
        return close(*client);
    }
    catch (const Interrupted&) {
    }
    catch (const LinkError& error) {
        // Every step was answered, so the simulation's own results are whole and worth keeping.
        warn(std::string(error.what()) + "; the run ends without the bridge's summary");
    }
    catch (const Error& error) {
        throw cRuntimeError("%s", error.what());
    }
    return std::nullopt;
}

void Connection::startWaiting()
{
    waitingSince_ = std::chrono::steady_clock::now();
    nextExplanation_ = 3;
}

double Connection::secondsWaited() const
{
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - waitingSince_).count();
}

/// Speaks up after three seconds, and then ever more rarely.
void Connection::explainWait(const std::string& reason)
{
    if (secondsWaited() < nextExplanation_)
        return;
    nextExplanation_ = 3 * secondsWaited();
    warn("waiting for the bridge at t=" + simTime().str() + " s: " + reason);
}

}  // namespace ers_bridge
