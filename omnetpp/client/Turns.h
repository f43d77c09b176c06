// What crosses the wire with the feature `exact`. The rows travel as they lie in memory.
// See docs/reference/protocol.md.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace ers_bridge {

/// A vehicle with a radio has a number while it is present.
using Station = std::int32_t;

constexpr Station everyone = -1, nobody = -2;  ///< as the receiver of a broadcast, and of a unicast to no station
constexpr std::int64_t busyWindowNs = 100'000'000;
constexpr std::int64_t keepNs = 10'000'000'000;  ///< the bridge forgets a packet this long after its `airNs`

struct ExactTiming {
    std::int64_t stackDelayNs = 0;
    std::int64_t edgeSpreadNs = -1;  ///< negative for the timestep
};

/// The radio's next turn.
struct Grant {
    struct Send {
        std::int64_t packet, madeNs, airNs;
        std::uint64_t channel;  ///< one bit
        Station sender, receiver;
        std::int32_t size, priority;  ///< a priority of -1 leaves it to the radio
        double powerDbm;  ///< as does NaN
    };

    bool end = false;  ///< then there is no turn: let the frames on air end, and close
    std::int64_t untilNs = 0;  ///< the radio may run the events before this time
    std::vector<Send> sends;
    std::vector<std::pair<Station, std::string>> joined;  ///< with the vehicles' ids, in the step that came with it
    std::vector<std::pair<Station, std::uint64_t>> listening;  ///< the channels that a station now listens to
};

/// With the feature `signals`: asks the bridge's channel who gets how much of a frame.
struct SignalRequest {
    std::int64_t frame = 0;  ///< any number of its own; it keys what is drawn anew for each frame
    Station sender = 0;
    double powerDbm = 0;
    /// The ROS x, y and z of the antennas that are no stations, if these have changed. They have the numbers -1, -2...
    std::optional<std::vector<std::array<double, 3>>> others = {};
};

struct Signal {
    Station station;
    float milliwatts;
};

enum class LossCause : std::int32_t { TooWeak, Sending, BusyReceiving, Collision };

/// What the radio did in a turn, each table in order of time.
struct Outcomes {
    struct Aired {
        std::int64_t packet, timeNs;
    };
    struct Arrival {
        std::int64_t packet, timeNs;
        Station station;
        float rssiDbm;  ///< NaN if unknown
    };
    struct Loss {
        std::int64_t packet;
        Station station;
        LossCause cause;  ///< never TooWeak, which is the remainder
    };
    enum class Reason : std::int64_t {
        DepartedSender,
        TooLarge,
        QueueFull,
        QueueTimeout,
        RunEnded,
        OutsidePlayground,
        NoRadio
    };
    struct Refusal {
        std::int64_t packet;
        Reason reason;
    };
    struct Busy {
        std::int64_t timeNs;  ///< the window's end
        Station station;
        float ratio;
    };
    struct RadioChange {
        Station station;
        std::int32_t hasRadio;
    };

    std::vector<Aired> aired;
    std::vector<Arrival> arrivals;
    std::vector<Refusal> unsent;
    std::vector<Busy> busy;
    std::vector<RadioChange> radios;
    std::vector<Loss> losses = {};
};

}  // namespace ers_bridge
