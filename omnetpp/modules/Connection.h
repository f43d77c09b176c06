#pragma once

#include <omnetpp.h>

#include <chrono>
#include <memory>

#include "../client/Client.h"

namespace ers_bridge {

/// BridgeManager's client: set up from its parameters, and connected anew if it is configured to.
/// Failures leave as cRuntimeError, with the parameter that helps.
class Connection {
public:
    struct Answer {
        const Step* step = nullptr;  ///< null if the user has interrupted the wait
        bool newSession = false;  ///< then everyone present is in `spawned`, with new handles
    };

    explicit Connection(const omnetpp::cModule& manager);

    /// Connects on the first call.
    Answer step(std::int64_t timeNs, const RadioReport& report);

    /// Connects, and tells whether the bridge has taken exact timing. Only then may turn() be called.
    bool openExact();

    /// The result is empty if the user has interrupted the wait.
    std::optional<Client::Turn> turn(std::int64_t timeNs, const Outcomes& outcomes);

    const std::vector<Signal>& signals(const SignalRequest& request);

    std::optional<Summary> closeTurns(const Outcomes& outcomes);

    /// Known after the first step.
    double timestep() const { return timestep_; }

    std::optional<Summary> close(const RadioReport& report);

private:
    std::optional<Summary> closeWith(const std::function<std::optional<Summary>(Client&)>& close);
    void connect();
    const Step& open(std::int64_t timeNs);
    const Step& reopen(std::int64_t timeNs, const LinkError& loss);
    const Step& awaitSnapshot(std::int64_t timeNs);
    void startWaiting();
    double secondsWaited() const;
    void explainWait(const std::string& reason);

    ClientOptions options_;
    bool reconnect_;
    std::unique_ptr<Client> client_;
    double timestep_ = 0;
    bool hadSnapshot_ = false;
    bool stepped_ = false;
    std::chrono::steady_clock::time_point waitingSince_;
    double nextExplanation_ = 0;
};

/// Writes to the log and to standard error, because Cmdenv's express mode hides the log.
void warn(const std::string& message);

}  // namespace ers_bridge
