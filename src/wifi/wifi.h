#pragma once

#include <memory>
#include <queue>
#include <tuple>
#include <utility>

#include "channel/channel.h"
#include "rows.h"
#include "wifi/edca.h"
#include "wifi/error_rate.h"
#include "wifi/parameters.h"
#include "wifi/peak_powers.h"

namespace ers_bridge {

constexpr float unitsPerMilliwatt = 1e15f;

inline std::int64_t unitsOf(float milliwatts)
{
    return static_cast<std::int64_t>(std::min(milliwatts, 1.f) * unitsPerMilliwatt);
}

/// Stations that share one channel by IEEE 802.11, simulated frame by frame. See docs/models/80211p.md.
/// All times are nanoseconds.
class Wifi {
public:
    Wifi(const WifiParameters& parameters, const WifiSettings& settings, std::shared_ptr<Channel> channel);

    /// From now on, exactly these stations are there. A frame that is on air still ends as it would have.
    void place(const std::vector<Placement>& placements);

    /// `topics` has a bit for each topic whose receptions end a turn.
    void listen(std::size_t station, std::uint64_t topics) { stations_.at(station).listening = topics; }

    /// Hands the packet to its sender's queue at its `airNs`, after all else that happens at that time.
    void send(const SendRow& packet);

    /// Runs the events before `until`, but none more than `delay` after a reception that is listened to.
    /// Returns the time before which all events have run.
    std::int64_t run(std::int64_t until, std::int64_t delay);

    /// Refuses the packets that still wait, and lets the frames that are on air end.
    void finish();

    /// Drops the packets that have waited too long. Returns each station's busy time since the last call.
    std::vector<std::int64_t> endWindow(std::int64_t now);

    Outcomes outcomes;
    bool wantsSignals = false;
    std::int64_t signalsComputed = 0;  ///< one for each frame and each station in its range

private:
    /// At one time, events run in this order.
    enum class Kind { FrameEnd, ExchangeEnd, Acknowledge, Access, HandOver };

    struct Event {
        std::int64_t time;
        Kind kind;
        std::uint64_t key;  // its station's, so that the order of a list of vehicles breaks no tie
        std::int64_t subject;  // a station, or for FrameEnd a frame
        SendRow packet;

        bool operator<(const Event& other) const
        {
            return std::tie(other.time, other.kind, other.key, other.packet.packet) <
                   std::tie(time, kind, key, packet.packet);
        }
    };

    /// A station that gets a frame above the sensing threshold.
    struct Listener {
        std::uint32_t station;
        float milliwatts;
        LossCause cause;  // None while the station is receiving this frame
    };

    struct Frame {
        SendRow packet;
        bool isAck;
        std::int64_t durationNs;
        std::uint64_t key;
        std::vector<Signal> signals;
        std::vector<Listener> listeners;
        bool isLogged;
        std::vector<SignalRow> rows;  // if it is logged: of the signals that are meant for their stations
    };

    /// What a station's antenna gets, and how the frame that it receives has fared so far.
    struct alignas(64) Antenna {
        std::int64_t power = 0;  // of all signals. Whole numbers add and subtract with no error left over
        std::int64_t wanted = 0;  // the part that is the frame's
        std::int64_t since = 0, dataFrom = 0;
        const ErrorRate* errors = nullptr;  // of the frame's data; none if it receives no frame
        float signal = 0;  // the frame's power, or for a curve against Eb/N0, times the bandwidth over the rate
        float headerRisk = 0, dataRisk = 0;  // summed over the nanoseconds before `since`
    };

    /// What each frame in range touches comes first, so that it lies in two cache lines.
    struct alignas(64) Station {
        int busyCount = 0;  // its own frame, and the energy or each frame that it senses
        bool present = false, sending = false, acknowledged = false;
        std::int32_t number = 0;
        std::int32_t receiving = -1, listener = 0;  // a frame, and its own place among that frame's listeners
        std::int64_t receivingSince = 0, busySince = 0, busyTotal = 0, deferUntil = 0, accessAt = never;
        std::uint64_t key = 0, listening = 0;
        Edca edca;
        Placement place{};
        int exchange = -1;  // the user priority of the unicast that awaits its acknowledgement
        RandomStream frameKeys;
    };

    void schedule(std::int64_t time, Kind kind, const Station& station, const SendRow& packet = {})
    {
        events_.push({time, kind, station.key, station.number, packet});
    }

    /// Schedules the station's next access, if that has changed.
    void contend(Station& station)
    {
        const std::int64_t time = station.sending ? never : station.edca.nextAccess(now_);
        if (std::exchange(station.accessAt, time) != time && time != never)
            schedule(time, Kind::Access, station);
    }

    std::int64_t dataNs(const SendRow& packet) const
    {
        return parameters_.airtimeNs(packet.size + parameters_.headerBytes, settings_.rateMbps);
    }

    // mac.cc: a packet's way through its sender's queue.
    void handOver(Station& station, const SendRow& packet);
    void access(Station& station);
    void endExchange(Station& station);
    void giveUp(const Edca::Entry& entry, Refusal reason);
    static bool awaitsAck(Station& station, const Edca::Queue& queue);
    void dropOld(Station& station, std::int64_t now);
    void withdraw(Station& station, Refusal reason);

    // phy.cc: a frame on air, and who senses and receives it.
    void startFrame(Station& sender, const SendRow& packet, bool isAck);
    bool captures(const Station& station, float milliwatts) const;
    LossCause startReceiving(Station& station, std::int32_t frame, float milliwatts);
    void stopReceiving(Station& station, LossCause cause);
    void changePower(Antenna& antenna, std::int64_t change);
    std::size_t changePowers(const Frame& frame, bool begins);
    void endFrame(std::int32_t number);
    LossCause decode(const Frame& frame, const Listener& listener) const;
    void deliver(const Frame& frame, const Listener& listener);
    void senseBusy(Station& station);
    void senseIdle(Station& station);

    // signals.cc: the table of signals.
    void beginSignals(std::int32_t number);
    void endSignals(std::int32_t number);

    WifiParameters parameters_;
    WifiSettings settings_;
    std::shared_ptr<Channel> channel_;
    double ackRateMbps_;
    ErrorRate headerErrors_, dataErrors_, ackErrors_;
    std::int64_t headerNs_;  // the part of a frame that has the errors of the header
    std::int64_t ackNs_, slowestAckNs_;
    float sensingMw_, noiseMw_, captureRatio_;
    std::int64_t now_ = 0, until_ = 0, delay_ = 0;
    bool finished_ = false;
    // A step's packets come all at once. They wait apart, so that the other queue stays short.
    std::priority_queue<Event> events_, handOvers_;
    std::vector<Signal> sensed_;
    std::vector<std::uint32_t> crossed_;
    std::vector<Station> stations_;
    std::vector<Antenna> antennas_;
    PeakPowers peaks_;
    std::deque<Frame> frames_;
    std::vector<std::int32_t> freeFrames_;
};

}  // namespace ers_bridge
