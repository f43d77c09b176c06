// What the client and the bridge tell each other, as plain values. See docs/reference/protocol.md.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace ers_bridge {

/// Metres, radians and seconds. A vehicle points along (cos yaw, sin yaw) in the axes of x and y.
struct Pose {
    double x = 0;
    double y = 0;
    double z = 0;
    double yaw = 0;
    double speed = 0;  ///< along yaw; negative when reversing
    double yawRate = 0;  ///< 0 without the `packed` feature
};

/// What stays the same while a vehicle is present. A size of 0 is unknown.
struct VehicleInfo {
    std::string id;
    std::string type;
    double length = 0;
    double width = 0;
    double height = 0;
};

/// A small number that stands for a vehicle while it is present, fit to index an array.
using Handle = std::uint32_t;

struct Spawn {
    Handle handle = 0;
    VehicleInfo info;
};

struct Transmission {
    std::int64_t id = 0;
    std::string sender;
    std::string receiver;  ///< empty for a broadcast
    std::int64_t size = 0;  ///< bytes
    std::int64_t airNs = 0;
    std::optional<int> priority = {};  ///< 802.11's user priority; empty leaves it to the radio
    std::optional<double> powerDbm = {};
};

/// One response. Apply `despawned`, then `spawned`, then `poses`.
struct Step {
    std::optional<std::int64_t> stampNs;  ///< empty before any snapshot
    std::optional<double> age;
    std::optional<double> lag;
    bool finished = false;
    std::vector<Handle> despawned;
    std::vector<Spawn> spawned;
    std::vector<Pose> poses;  ///< exactly one for everyone present, all finite
    std::vector<Handle> handles;  ///< whose pose each is
    std::vector<Transmission> transmissions;
};

struct Reception {
    std::int64_t id = 0;
    std::string receiver;
    std::int64_t timeNs = 0;
    std::optional<double> rssiDbm;
};

enum class UnsentReason { DepartedSender, OutsidePlayground, NoRadio, TooLarge, QueueFull, RunEnded };

struct Unsent {
    std::int64_t id = 0;
    UnsentReason reason = UnsentReason::NoRadio;
};

/// What the radio did since the last request.
struct RadioReport {
    std::vector<Reception> receptions;
    std::vector<Unsent> unsent;
    std::map<std::string, bool> radios = {};  ///< by id: false if it has no radio, true once that is over
};

/// Which run of an OMNeT++ configuration this is. The bridge names its files after it.
struct RunName {
    std::string config;
    int number = 0;
    int count = 1;  ///< of the configuration's runs
};

struct Features {
    bool packed = false;
    bool keepalive = false;
    bool summary = false;
    bool packets = false;
    bool exact = false;
    bool signals = false;
};

/// The bridge's INIT.
struct Greeting {
    double timestep = 0;  ///< seconds
    Features offered;
    bool needsToken = false;
};

/// The bridge's account of a session.
struct Summary {
    std::int64_t steps = 0;
    std::string fingerprint;  ///< hexadecimal
    std::int64_t offered = 0;
    std::int64_t sent = 0;
    std::int64_t delivered = 0;
    std::map<std::string, std::int64_t> refused;  ///< by reason
    std::optional<double> meanRadioLatency;  ///< seconds
    std::optional<double> meanStepDelay;
};

}  // namespace ers_bridge
