#pragma once

#include <map>
#include <set>
#include <unordered_map>

#include "Exchange.h"

namespace ers_bridge {

/// The exchange with step timing. It collects what the radios report for the next request.
class PacketExchange : public Exchange {
public:
    void attach(const std::string& id, BridgeRadio* radio) override;
    void leaveOut(const std::string& id) override;
    void remove(const std::string& id) override;

    void enqueue(const std::vector<Transmission>& transmissions);
    std::optional<std::int64_t> nextAirNs() const override;
    void transmitDue(std::int64_t nowNs) override;

    RadioReport takeReport();

    /// Reports whatever is still waiting as cut off by the end of the run.
    void endRun();

    /// Forgets the packets of a lost session, also those that the radios still hold.
    void startSession();

private:
    struct Mailbox : RadioMailbox {
        void received(const PacketTag& tag, const std::string& id, int, std::optional<double> rssiDbm) override;
        void unsent(const PacketTag& tag, UnsentReason reason) override;

        int session = 0;
        RadioReport report;
    };

    struct Station {
        BridgeRadio* radio = nullptr;
        UnsentReason whyNoRadio = UnsentReason::NoRadio;
    };

    void withdraw(Station& station, UnsentReason reason);
    void noteRadio(const std::string& id, bool lacking);

    std::unordered_map<std::string, Station> stations_;
    std::set<std::string> withoutRadio_;  // the vehicles that are present, but cannot receive
    std::multimap<std::int64_t, Transmission> waiting_;  // by air time, then in the bridge's order
    std::shared_ptr<Mailbox> mailbox_ = std::make_shared<Mailbox>();
};

}  // namespace ers_bridge
