#pragma once

#include <deque>
#include <functional>
#include <map>
#include <unordered_map>

#include "../client/Turns.h"
#include "Exchange.h"

namespace ers_bridge {

/// The exchange with exact timing. A time between two nanoseconds is reported as the later.
class TurnExchange : public Exchange, public RadioMailbox, public std::enable_shared_from_this<TurnExchange> {
public:
    /// `onListened` gets the time of each arrival that someone listens to.
    explicit TurnExchange(std::function<void(std::int64_t)> onListened) : onListened_(std::move(onListened)) {}

    void accept(const Grant& grant);

    /// Returns what the radios did before this time. At the end of a busy window, that includes their busy ratios.
    Outcomes takeOutcomes(std::int64_t timeNs);

    /// Refuses the packets that have not reached a radio.
    void stopSending();

    /// Refuses those in the radios too, and lets go of the radios.
    Outcomes endRun();

    /// The manager is being deleted, and the radios may outlive it.
    void abandon() { onListened_ = nullptr; }

    Station stationOf(const std::string& id) const { return numbers_.at(id); }

    bool wants(const std::string& id) const override { return joining_.count(id) || numbers_.count(id); }
    void attach(const std::string& id, BridgeRadio* radio) override;
    void leaveOut(const std::string& id) override;
    void remove(const std::string& id) override;
    std::optional<std::int64_t> nextAirNs() const override;
    void transmitDue(std::int64_t nowNs) override;

private:
    struct Place {
        BridgeRadio* radio = nullptr;
        UnsentReason whyNoRadio = UnsentReason::DepartedSender;
        bool lacksRadio = false;  // as the bridge was told
        std::uint64_t listening = 0;
    };

    struct Known {
        enum class State { Waiting, Aired, Refused };

        Grant::Send send;
        State state = State::Waiting;
        std::vector<bool> settled = {};  // by station: it has the packet, or can no longer get it
        LossCause unicastLoss = LossCause::TooWeak;  // it waits, since a further attempt may arrive

        bool isOpenFor(Station station) const;
        void settle(Station station);
    };

    void onAir(const PacketTag& tag) override;
    void received(const PacketTag& tag, const std::string&, int station, std::optional<double> rssiDbm) override;
    void lost(const PacketTag& tag, Station station, LossCause cause) override;
    void unsent(const PacketTag& tag, UnsentReason reason) override;

    Known* find(std::int64_t packet);
    void refuse(std::int64_t packet, Outcomes::Reason reason);
    void reportUnicastLoss(const Known& known);
    Place& placeOf(Station station);
    Station settle(const std::string& id, bool lacksRadio);
    void withdraw(Place& place, UnsentReason reason);

    std::function<void(std::int64_t)> onListened_;
    // The ids of a step that is still to be applied wait apart, since an id may leave and join in one step.
    std::unordered_map<std::string, Station> numbers_, joining_;
    std::vector<Place> places_;
    std::deque<Known> known_;  // by id, with no gaps
    std::multimap<std::int64_t, std::int64_t> waiting_;  // ids by air time
    Outcomes outcomes_;
    std::int64_t lastWindowNs_ = 0;
    bool warnedOfQueue_ = false;
};

}  // namespace ers_bridge
