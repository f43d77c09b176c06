#include "Client.h"

#include <cerrno>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <fstream>

#include "Text.h"

namespace ers_bridge {
namespace {

std::string readToken(const std::string& file)
{
    std::string token;
    if (!file.empty()) {
        constexpr std::size_t longest = 1 << 16;
        std::ifstream stream(file, std::ios::binary);
        token.resize(longest);
        stream.read(token.data(), longest);
        if (!stream.eof())
            throw Error("cannot read the token file " + inQuotes(file) + ": " +
                        (stream ? "it is too long for a token" : std::strerror(errno)));
        token.resize(static_cast<std::size_t>(stream.gcount()));
        if (token.rfind("\xEF\xBB\xBF", 0) == 0)  // some editors start a file with a byte order mark
            token.erase(0, 3);
    }
    else if (const char* value = std::getenv("ERS_BRIDGE_TOKEN")) {
        token = value;
    }
    constexpr char blanks[] = " \t\r\n";
    token.erase(token.find_last_not_of(blanks) + 1);
    token.erase(0, token.find_first_not_of(blanks));
    if (token.empty())
        throw Error("the bridge asks for a token. Put its token in the environment variable "
                    "ERS_BRIDGE_TOKEN, or in a token file");
    return token;
}

}  // namespace

std::int64_t stepTimeNs(double timestep, std::int64_t count)
{
    const std::int64_t wholeNs = std::llround(timestep * 1e9);
    if (static_cast<double>(wholeNs) / 1e9 == timestep)
        return count * wholeNs;
    return std::llround(static_cast<long double>(timestep) * count * 1e9L);
}

Client::Client(ClientOptions options) : options_(std::move(options))
{
    if (options_.port < 1 || options_.port > 65535)
        throw Error("the bridge's port must be between 1 and 65535, not " + std::to_string(options_.port));
    if (!(options_.responseTimeout > 0))
        throw Error("the response time-out must be above 0");
    if (options_.connectRetries < 0 || !(options_.connectRetryInterval >= 0))
        throw Error("the number of connection retries and their interval must not be negative");
    connect();
    shakeHands();
}

void Client::connect()
{
    for (int retriesLeft = options_.connectRetries;; --retriesLeft) {
        try {
            link_ =
                std::make_unique<Link>(options_.host, options_.port, options_.responseTimeout, options_.interrupted);
            return;
        }
        catch (const LinkError& error) {
            if (retriesLeft == 0)
                throw;
            if (options_.onWait)
                options_.onWait(error.what());
        }
        sleepFor(options_.connectRetryInterval, options_.interrupted);
    }
}

void Client::shakeHands()
{
    receiveUntil(Session::Event::Greeting);
    const Greeting& greeting = session_.greeting();
    if (options_.packets && !greeting.offered.packets)
        throw Error("this bridge does not offer packets. Update it, or turn packets off");
    Features taken = greeting.offered;
    taken.packed = taken.packed && options_.packed;
    taken.packets = options_.packets;
    taken.exact = taken.exact && options_.packets && options_.exact;
    taken.signals = taken.signals && taken.exact;
    const std::string token = greeting.needsToken ? readToken(options_.tokenFile) : "";
    link_->send(
        session_.acknowledge(taken, options_.seed, token, options_.run, options_.exact.value_or(ExactTiming{})));
}

const Step& Client::step(std::int64_t simTimeNs, const RadioReport& report)
{
    const std::string request = session_.request(simTimeNs, report);
    link_->send(request);
    receiveUntil(Session::Event::Step);
    return session_.step();
}

std::optional<Summary> Client::close(const RadioReport& report)
{
    return finish(session_.close(report));
}

Client::Turn Client::turn(std::int64_t timeNs, const Outcomes& outcomes)
{
    link_->send(session_.turn(timeNs, outcomes));
    return {receiveUntil(Session::Event::Grant) ? &session_.step() : nullptr, session_.grant()};
}

const std::vector<Signal>& Client::signals(const SignalRequest& request)
{
    link_->send(session_.askSignals(request));
    receiveUntil(Session::Event::Signals);
    return session_.signals();
}

std::optional<Summary> Client::closeTurns(const Outcomes& outcomes)
{
    return finish(session_.closeTurns(outcomes));
}

std::optional<Summary> Client::finish(const std::string& request)
{
    std::optional<Summary> summary;
    if (session_.features().summary) {
        link_->send(request);
        receiveUntil(Session::Event::Summary);
        summary = session_.summary();
    }
    link_.reset();
    return summary;
}

bool Client::receiveUntil(Session::Event wanted)
{
    bool stepped = false;
    for (Session::Event event; (event = session_.receive(link_->receive())) != wanted;) {
        stepped |= event == Session::Event::Step;
        if (event != Session::Event::Wait)
            continue;
        if (options_.onWait)
            options_.onWait(session_.waitReason());
        if (options_.interrupted && options_.interrupted())
            throw Interrupted();
    }
    return stepped;
}

}  // namespace ers_bridge
