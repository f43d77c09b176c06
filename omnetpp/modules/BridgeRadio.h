#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "../client/Messages.h"
#include "../client/Turns.h"

namespace ers_bridge {

class Exchange;
class RadioMailbox;

/// Names one of the bridge's packets. Copy it into the frame that stands for the packet.
struct PacketTag {
    std::int64_t id = 0;
    int session = 0;  ///< ids start afresh after a reconnection
};

/// How BridgeManager sends the bridge's packets. At most one module in a vehicle derives from this.
class BridgeRadio {
public:
    struct Packet {
        PacketTag tag;
        std::int64_t size = 0;  ///< of the payload, in bytes
        bool broadcast = true;
        BridgeRadio* receiver = nullptr;  ///< of a unicast; null if it has no radio in the simulation
        std::optional<int> priority = {};  ///< 802.11's user priority, 0 to 7, if the sender chose one
        std::optional<double> powerDbm = {};
    };

    virtual ~BridgeRadio() = default;

    /// Sends the packet now, or calls reportUnsent() for it. Called in the manager's context.
    virtual void transmit(const Packet& packet) = 0;

    /// The packets still queued. Called once, when the vehicle leaves or the run ends.
    virtual std::vector<PacketTag> takeQueued() { return {}; }

    /// With exact timing: a radio that may queue a packet returns true, and calls reportOnAir() for each that it
    /// sends. Otherwise a packet counts as on air from transmit() on.
    virtual bool reportsOnAir() const { return false; }

    /// With exact timing: the seconds in which it has sensed the channel busy since the last call, if it knows.
    virtual std::optional<double> takeBusySeconds() { return std::nullopt; }

    /// With exact timing: this vehicle has missed a frame of the packet. Of a unicast's attempts, the last counts.
    void reportLoss(const PacketTag& tag, LossCause cause);

protected:
    /// With exact timing: this vehicle's packet, which counts as on air, is lost to all that it was meant for.
    void reportLossToAll(const PacketTag& tag, LossCause cause);

    /// The packet's first bit leaves the antenna, now.
    void reportOnAir(const PacketTag& tag);

    /// This vehicle has received the packet, now.
    void reportReception(const PacketTag& tag, std::optional<double> rssiDbm = std::nullopt);

    /// The packet will never go on air.
    void reportUnsent(const PacketTag& tag, UnsentReason reason);

private:
    friend class Exchange;

    std::string vehicleId_;
    int station_ = 0;
    std::shared_ptr<RadioMailbox> mailbox_;  // shared, because the manager may be deleted first
};

}  // namespace ers_bridge
