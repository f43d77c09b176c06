#pragma once

#include "BridgeRadio.h"

namespace ers_bridge {

/// Takes what the radios report. A radio is named by its vehicle's id, and with exact timing by its station.
class RadioMailbox {
public:
    virtual ~RadioMailbox() = default;
    virtual void onAir(const PacketTag&) {}
    virtual void received(const PacketTag& tag, const std::string& id, int station, std::optional<double> rssiDbm) = 0;
    virtual void lost(const PacketTag&, Station, LossCause) {}
    virtual void unsent(const PacketTag& tag, UnsentReason reason) = 0;
};

/// Holds the bridge's packets until their time, hands them to the senders' radios, and accounts for each that
/// gets no further. PacketExchange does so with step timing, and TurnExchange with exact timing.
class Exchange {
public:
    virtual ~Exchange() = default;

    /// Whether a vehicle is to have a module at all.
    virtual bool wants(const std::string&) const { return true; }

    /// A vehicle has a module now. `radio` is null if that has none.
    virtual void attach(const std::string& id, BridgeRadio* radio) = 0;

    /// A vehicle is present but outside the playground, so it has no module.
    virtual void leaveOut(const std::string& id) = 0;

    /// A vehicle has left.
    virtual void remove(const std::string& id) = 0;

    virtual std::optional<std::int64_t> nextAirNs() const = 0;
    virtual void transmitDue(std::int64_t nowNs) = 0;

protected:
    static void connect(BridgeRadio& radio, const std::string& id, int station, std::shared_ptr<RadioMailbox> mailbox);

    /// Reports the radio's queued packets as unsent, and takes no further report from it.
    static void disconnect(BridgeRadio& radio, UnsentReason reason);
};

}  // namespace ers_bridge
