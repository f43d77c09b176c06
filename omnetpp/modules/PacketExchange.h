#pragma once

#include <map>
#include <set>
#include <unordered_map>

#include "BridgeRadio.h"

namespace ers_bridge {

/// Collects what the radios report for the next request.
struct RadioMailbox {
    int session = 0;
    RadioReport report;
};

/// Holds the bridge's packets until their time, hands them to the senders' radios, and accounts
/// for each that gets no further.
class PacketExchange {
public:
    /// A vehicle has a module now. `radio` is null if that has none.
    void attach(const std::string& id, BridgeRadio* radio);

    /// A vehicle is present but outside the playground, so it has no module.
    void leaveOut(const std::string& id);

    /// A vehicle has left.
    void remove(const std::string& id);

    void enqueue(const std::vector<Transmission>& transmissions);
    std::optional<std::int64_t> nextAirNs() const;
    void transmitDue(std::int64_t nowNs);

    RadioReport takeReport();

    /// Reports whatever is still waiting as cut off by the end of the run.
    void endRun();

    /// Forgets the packets of a lost session, also those that the radios still hold.
    void startSession();

private:
    struct Station {
        BridgeRadio* radio = nullptr;
        UnsentReason whyNoRadio = UnsentReason::NoRadio;
    };

    void withdraw(Station& station, UnsentReason reason);
    void noteRadio(const std::string& id, bool lacking);

    std::unordered_map<std::string, Station> stations_;
    std::set<std::string> withoutRadio_;  // the vehicles that are present, but cannot receive
    std::multimap<std::int64_t, Transmission> waiting_;  // by air time, then in the bridge's order
    std::shared_ptr<RadioMailbox> mailbox_ = std::make_shared<RadioMailbox>();
};

}  // namespace ers_bridge
