#pragma once

#include <map>
#include <queue>
#include <tuple>

#include "propagation.h"
#include "rows.h"
#include "sensing.h"

namespace ers_bridge {

struct LteV2xSettings {
    int subchannels = 4;  ///< 2 or 4
    float sensingDbm = 0, noiseDbm = 0;
    int reservationMs = 0;  ///< with 0, each station's packets decide
    float keepProbability = 0;
};

/// Stations that share the sidelink of LTE-V2X in Mode 4, simulated subframe by subframe. docs/radios.md describes
/// the model. Its public functions are those of Ieee80211p.
class LteV2x {
public:
    LteV2x(const LteV2xSettings& settings, Propagation propagation);

    void place(const std::vector<Placement>& placements);
    void listen(std::size_t station, std::uint64_t channels) { stations_.at(station).listening = channels; }
    void send(const SendRow& packet);
    std::int64_t run(std::int64_t until, std::int64_t delay);
    void finish();
    std::vector<std::int64_t> endWindow(std::int64_t now);

    Outcomes outcomes;
    std::int64_t signalsComputed = 0;

private:
    struct Station {
        bool present = false;
        std::uint64_t listening = 0;
        Placement place{};
        RandomStream random;
        std::int64_t since = 0;  // the subframe in which it arrived
        std::int64_t busyCells = 0;
        std::int64_t lastPacketNs = -1;
        std::array<int, 3> gapsMs = {100, 100, 100};  // between its last packets
        Resource reserved{};  // where its reservation was last used
        int interval = 0, counter = 0;  // with no counter, it has no reservation
        std::vector<std::int64_t> booked;  // the subframes in which it has a packet to send
    };

    struct Transmission {
        SendRow packet;
        std::uint64_t key;
        Resource resource;
        int interval;  // that it announces, or 0
    };

    struct Later {
        bool operator()(const SendRow& a, const SendRow& b) const
        {
            return std::tie(b.airNs, b.packet) < std::tie(a.airNs, a.packet);
        }
    };

    /// What arrives in one subchannel of one station, in the subframe that is on air.
    struct Arriving {
        float total = 0, strongest = 0;
        int interval = 0;
    };

    int blocksFor(int bytes) const;
    int intervalOf(Station& station, std::int64_t now) const;
    void handOver(const SendRow& packet);
    void transmit(std::int64_t subframe, std::vector<Transmission>& transmissions);
    void receive(const Transmission& one, const std::vector<Signal>& signals, std::int64_t end);
    void remember(std::int64_t subframe);
    float errorRate(float sinr) const;
    void withdraw(Refusal reason);

    LteV2xSettings settings_;
    Propagation propagation_;
    Sensing sensing_;
    float sensingMw_, blockNoiseMw_;
    std::int64_t now_ = 0;
    bool finished_ = false;
    std::vector<Station> stations_;
    std::priority_queue<SendRow, std::vector<SendRow>, Later> handOvers_;
    std::map<std::int64_t, std::vector<Transmission>> scheduled_;  // by subframe
    std::vector<std::vector<Signal>> signals_;  // of each transmission of a subframe
    std::vector<Arriving> arriving_;
    std::vector<char> sending_;
    // The outcomes of the subframe that is on air. They are told at its end.
    Outcomes pending_;
    std::vector<std::uint64_t> pendingChannels_;
    std::int64_t pendingNs_ = INT64_MAX;
};

}  // namespace ers_bridge
