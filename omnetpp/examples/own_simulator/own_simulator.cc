// A whole simulator for the radio `external`: a packet reaches everyone within 300 m after 0.5 ms.
// docs/guides/own_simulator.md explains it.
#include <client/Client.h>

#include <cmath>
#include <cstdlib>
#include <iostream>
#include <map>

using namespace ers_bridge;

namespace {

constexpr double rangeM = 300;
constexpr std::int64_t latencyNs = 500'000;

std::int64_t numberIn(const char* variable)
{
    const char* text = std::getenv(variable);
    if (!text)
        throw std::runtime_error("start this with `ers-bridge run --radio external`");
    return std::stoll(text);
}

class Simulator {
public:
    explicit Simulator(std::int64_t stackDelayNs) : stackDelayNs_(stackDelayNs) {}

    void accept(const Step* step, const Grant& grant)
    {
        if (step)
            follow(*step, grant);
        for (const auto& [station, channels] : grant.listening)
            listening_[station] = channels;
        for (const Grant::Send& send : grant.sends)
            events_.insert({send.airNs, {send, nobody}});
    }

    /// Runs the events before `untilNs`, and returns how far it came.
    std::int64_t run(std::int64_t untilNs)
    {
        while (!events_.empty() && events_.begin()->first < untilNs) {
            const auto [nowNs, event] = *events_.begin();
            events_.erase(events_.begin());
            if (event.receiver == nobody)
                transmit(nowNs, event.send);
            else if (arrive(nowNs, event))  // an answer could go on air after the stack delay
                untilNs = std::min(untilNs, nowNs + stackDelayNs_ + 1);
        }
        return untilNs;
    }

    /// Lets the frames on air arrive, and refuses the packets that still wait.
    void finish()
    {
        for (const auto& [timeNs, event] : events_) {
            if (event.receiver == nobody)
                outcomes.unsent.push_back({event.send.packet, Outcomes::Reason::RunEnded});
            else
                arrive(timeNs, event);
        }
    }

    Outcomes outcomes;

private:
    struct Event {
        Grant::Send send;
        Station receiver;  ///< of an arrival; `nobody` for a packet's going on air
    };

    void follow(const Step& step, const Grant& grant)
    {
        for (const Handle handle : step.despawned)
            if (const auto gone = stations_.extract(handle))
                poses_.erase(gone.mapped());
        for (const Spawn& spawn : step.spawned)
            for (const auto& [station, id] : grant.joined)
                if (id == spawn.info.id) {
                    stations_[spawn.handle] = station;
                    listening_[station] = 0;
                }
        for (std::size_t row = 0; row < step.poses.size(); ++row)
            if (const auto found = stations_.find(step.handles[row]); found != stations_.end())
                poses_[found->second] = step.poses[row];
    }

    void transmit(std::int64_t nowNs, const Grant::Send& send)
    {
        if (!poses_.count(send.sender)) {
            outcomes.unsent.push_back({send.packet, Outcomes::Reason::DepartedSender});
            return;
        }
        outcomes.aired.push_back({send.packet, nowNs});
        const Pose from = poses_[send.sender];
        for (const auto& [station, to] : poses_)
            if (station != send.sender && (send.receiver == everyone || send.receiver == station) &&
                std::hypot(to.x - from.x, to.y - from.y, to.z - from.z) <= rangeM)
                events_.insert({nowNs + latencyNs, {send, station}});
    }

    /// Returns whether someone listens to it.
    bool arrive(std::int64_t nowNs, const Event& event)
    {
        if (!poses_.count(event.receiver))
            return false;
        outcomes.arrivals.push_back({event.send.packet, nowNs, event.receiver, NAN});
        return listening_[event.receiver] & event.send.channel;
    }

    std::int64_t stackDelayNs_;
    std::map<Handle, Station> stations_;  // of the vehicles that have a radio
    std::map<Station, Pose> poses_;
    std::map<Station, std::uint64_t> listening_;
    std::multimap<std::int64_t, Event> events_;
};

}  // namespace

int main()
try {
    ClientOptions options;
    options.port = numberIn("ERS_BRIDGE_PORT");
    options.packets = true;
    options.exact = {numberIn("ERS_BRIDGE_STACK_DELAY_NS"), numberIn("ERS_BRIDGE_EDGE_SPREAD_NS")};
    options.responseTimeout = 86'400;
    Client client(options);
    Simulator simulator(options.exact->stackDelayNs);
    for (std::int64_t nowNs = 0;;) {
        const auto [step, grant] = client.turn(nowNs, std::exchange(simulator.outcomes, {}));
        simulator.accept(step, grant);
        if (grant.end)
            break;
        nowNs = simulator.run(grant.untilNs);
    }
    simulator.finish();
    client.closeTurns(simulator.outcomes);
}
catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
