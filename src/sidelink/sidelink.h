#pragma once

#include <map>
#include <memory>
#include <queue>
#include <tuple>

#include "channel/channel.h"
#include "rows.h"
#include "sidelink/parameters.h"
#include "sidelink/sensing.h"

namespace ers_bridge {

/// Stations that share a sidelink and choose their own resources, simulated slot by slot. LTE calls a slot a
/// subframe. See docs/models/ltev2x.md. Its public functions are those of Wifi.
class Sidelink {
public:
    Sidelink(const SidelinkParameters& parameters, const SidelinkSettings& settings, std::shared_ptr<Channel> channel);

    void place(const std::vector<Placement>& placements);
    void listen(std::size_t station, std::uint64_t topics) { stations_.at(station).listening = topics; }
    void send(const SendRow& packet);
    std::int64_t run(std::int64_t until, std::int64_t delay);
    void finish();
    std::vector<std::int64_t> endWindow(std::int64_t now);

    Outcomes outcomes;
    bool wantsSignals = false;
    std::int64_t signalsComputed = 0;

private:
    struct Station {
        bool present = false;
        std::uint64_t listening = 0;
        Placement place{};
        RandomStream random;
        std::int64_t since = 0;  // the slot in which it arrived
        std::int64_t busyCells = 0;
        std::int64_t lastPacketNs = -1;
        std::array<int, 3> gapsMs = {100, 100, 100};  // between its last packets
        Resource reserved{};  // where its reservation was last used
        int intervalMs = 0, counter = 0;  // with no counter, it has no reservation
        std::vector<std::int64_t> booked;  // the slots in which it has a packet to send
    };

    struct Transmission {
        SendRow packet;
        std::uint64_t key;
        Resource resource;
        int intervalMs;  // that it announces, or 0
    };

    struct Later {
        bool operator()(const SendRow& a, const SendRow& b) const
        {
            return std::tie(b.airNs, b.packet) < std::tie(a.airNs, a.packet);
        }
    };

    /// What arrives in one subchannel of one station, in the slot that is on air.
    struct Arriving {
        float total = 0, strongest = 0;
        int intervalMs = 0;
    };

    // scheduling.cc: which resource a packet gets.
    int blocksFor(int bytes) const;
    int intervalOf(Station& station, std::int64_t now) const;
    void handOver(const SendRow& packet);
    void withdraw(Refusal reason);

    // phy.cc: a slot on air, and who senses and receives what.
    void transmit(std::int64_t slot, std::vector<Transmission>& transmissions);
    void receive(const Transmission& transmission, const std::vector<Signal>& signals, std::int64_t end);
    float interferenceAt(const Signal& signal, const Resource& resource) const;
    void noteSignals(const Transmission& transmission, const std::vector<Signal>& signals);
    void remember(std::int64_t slot);
    float errorRate(float sinr) const;

    SidelinkParameters parameters_;
    SidelinkSettings settings_;
    std::shared_ptr<Channel> channel_;
    Sensing sensing_;
    std::int64_t slotNs_;
    float sensingMw_, blockNoiseMw_;
    std::int64_t now_ = 0;
    bool finished_ = false;
    std::vector<Station> stations_;
    std::priority_queue<SendRow, std::vector<SendRow>, Later> handOvers_;
    std::map<std::int64_t, std::vector<Transmission>> scheduled_;  // by slot
    std::vector<std::vector<Signal>> signals_;  // of each transmission of a slot
    std::vector<Arriving> arriving_;
    std::vector<char> sending_;
    // The outcomes of the slot that is on air. They are told at its end.
    Outcomes pending_;
    std::vector<std::uint64_t> pendingTopics_;
    std::int64_t pendingNs_ = INT64_MAX;
};

}  // namespace ers_bridge
