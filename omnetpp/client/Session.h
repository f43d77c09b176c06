#pragma once

#include <string>
#include <string_view>

#include "Messages.h"
#include "Roster.h"
#include "Turns.h"

namespace ers_bridge {

/// The client's side of the protocol, with no I/O: it makes the frames to send, and checks and
/// decodes those received. Frames are given without their length.
class Session {
public:
    enum class Event {
        Greeting,  ///< INIT has come: see greeting()
        Wait,  ///< the bridge is alive but not ready: see waitReason()
        Partial,  ///< the poses follow in the next frame
        Step,  ///< see step()
        Summary,  ///< see summary()
        Grant,  ///< see grant(); a Step may have come before it
        Signals,  ///< see signals()
    };

    /// Throws BridgeError on an ERROR frame, and BadReply on one that is not allowed now.
    Event receive(std::string_view frame);

    std::string acknowledge(const Features& taken, std::optional<std::int64_t> seed, const std::string& token,
                            const std::optional<RunName>& run = {}, const ExactTiming& timing = {});
    std::string request(std::int64_t simTimeNs, const RadioReport& report);
    std::string close(const RadioReport& report);
    std::string turn(std::int64_t timeNs, const Outcomes& outcomes);
    std::string askSignals(const SignalRequest& request);
    std::string closeTurns(const Outcomes& outcomes);

    const Greeting& greeting() const { return greeting_; }
    const Features& features() const { return features_; }
    const std::string& waitReason() const { return waitReason_; }
    const Step& step() const { return step_; }
    const Grant& grant() const { return grant_; }
    const std::vector<Signal>& signals() const { return signals_; }
    const Summary& summary() const { return summary_; }

private:
    enum class State {
        AwaitInit,
        Greeted,
        Idle,
        AwaitResponse,
        AwaitPoses,
        AwaitGrant,
        AwaitSignals,
        AwaitSummary,
        Closed
    };

    void advance(State from, State to);

    State state_ = State::AwaitInit;
    Greeting greeting_;
    Features features_;
    Roster roster_;
    std::int64_t requestNs_ = 0;
    std::string waitReason_;
    Step step_;  // reused, so that a step allocates nothing for its poses
    Grant grant_;
    std::vector<Signal> signals_;
    Summary summary_;
};

}  // namespace ers_bridge
