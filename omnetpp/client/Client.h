#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "Errors.h"
#include "Link.h"
#include "Messages.h"
#include "Session.h"

namespace ers_bridge {

struct ClientOptions {
    std::string host = "127.0.0.1";
    int port = 6666;
    int connectRetries = 60;  ///< further attempts after the first
    double connectRetryInterval = 0.5;  ///< seconds
    double responseTimeout = 30;  ///< seconds of silence; a bridge that waits for its sources is not silent
    bool packed = true;  ///< taken if offered
    bool packets = false;  ///< an error if not offered
    std::optional<std::int64_t> seed;
    std::string tokenFile;  ///< if empty, the token comes from ERS_BRIDGE_TOKEN
    InterruptCheck interrupted;
    std::function<void(const std::string& reason)> onWait;  ///< told why an answer is held up
    std::optional<RunName> run = {};
    std::optional<ExactTiming> exact = {};  ///< taken if offered; it needs `packets`
};

/// The time of step number `count`, with no error that grows: an exact multiple of a timestep of
/// whole nanoseconds, and otherwise, as for 1/30 s, the nanosecond nearest to the multiple.
std::int64_t stepTimeNs(double timestep, std::int64_t count);

/// One session with a bridge. Calls block, and throw the errors of Errors.h.
class Client {
public:
    /// Connects and shakes hands.
    explicit Client(ClientOptions options);

    /// The bridge's timestep in seconds. See stepTimeNs().
    double timestep() const { return session_.greeting().timestep; }

    /// Where everyone is at that simulated time. The result is valid until the next call.
    const Step& step(std::int64_t simTimeNs, const RadioReport& report = {});

    /// Ends the session. The result is empty if the bridge offers no summary.
    std::optional<Summary> close(const RadioReport& report = {});

    /// Whether the session has exact timing. Then call turn() and closeTurns(), not step() and close().
    bool isExact() const { return session_.features().exact; }

    struct Turn {
        const Step* step;  ///< null if no step is due at this time
        const Grant& grant;
    };

    /// Tells what the radio did before this time, which starts at 0. The result is valid until the next call.
    Turn turn(std::int64_t timeNs, const Outcomes& outcomes = {});
    std::optional<Summary> closeTurns(const Outcomes& outcomes = {});

    /// Within a turn: the antennas that a frame reaches. The result is valid until the next call.
    const std::vector<Signal>& signals(const SignalRequest& request);

private:
    void connect();
    void shakeHands();
    std::optional<Summary> finish(const std::string& request);
    /// Returns whether a step came on the way.
    bool receiveUntil(Session::Event wanted);

    ClientOptions options_;
    std::unique_ptr<Link> link_;
    Session session_;
};

}  // namespace ers_bridge
