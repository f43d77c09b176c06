#include "PacketExchange.h"

#include <omnetpp.h>

#include <algorithm>
#include <utility>

namespace ers_bridge {

void PacketExchange::Mailbox::received(const PacketTag& tag, const std::string& id, int, std::optional<double> rssiDbm)
{
    if (session == tag.session)
        report.receptions.push_back({tag.id, id, omnetpp::simTime().inUnit(omnetpp::SIMTIME_NS), rssiDbm});
}

void PacketExchange::Mailbox::unsent(const PacketTag& tag, UnsentReason reason)
{
    if (session == tag.session)
        report.unsent.push_back({tag.id, reason});
}

void PacketExchange::attach(const std::string& id, BridgeRadio* radio)
{
    stations_[id] = {radio, UnsentReason::NoRadio};
    noteRadio(id, !radio);
    if (radio)
        connect(*radio, id, 0, mailbox_);
}

void PacketExchange::leaveOut(const std::string& id)
{
    withdraw(stations_[id], UnsentReason::OutsidePlayground);
    noteRadio(id, true);
}

void PacketExchange::remove(const std::string& id)
{
    withdraw(stations_[id], UnsentReason::DepartedSender);
    stations_.erase(id);
    noteRadio(id, false);
}

/// Tells the bridge who cannot receive, so that its report does not count them as losses.
void PacketExchange::noteRadio(const std::string& id, bool lacking)
{
    if (lacking ? withoutRadio_.insert(id).second : withoutRadio_.erase(id) > 0)
        mailbox_->report.radios[id] = !lacking;
}

void PacketExchange::withdraw(Station& station, UnsentReason reason)
{
    station.whyNoRadio = reason;
    if (BridgeRadio* radio = std::exchange(station.radio, nullptr))
        disconnect(*radio, reason);
}

void PacketExchange::enqueue(const std::vector<Transmission>& transmissions)
{
    for (const Transmission& transmission : transmissions)
        waiting_.emplace(transmission.airNs, transmission);
}

std::optional<std::int64_t> PacketExchange::nextAirNs() const
{
    return waiting_.empty() ? std::nullopt : std::optional(waiting_.begin()->first);
}

void PacketExchange::transmitDue(std::int64_t nowNs)
{
    while (!waiting_.empty() && waiting_.begin()->first <= nowNs) {
        const Transmission due = std::move(waiting_.extract(waiting_.begin()).mapped());
        const auto sender = stations_.find(due.sender);
        if (sender == stations_.end()) {
            mailbox_->report.unsent.push_back({due.id, UnsentReason::DepartedSender});
        }
        else if (!sender->second.radio) {
            mailbox_->report.unsent.push_back({due.id, sender->second.whyNoRadio});
        }
        else {
            const auto receiver = stations_.find(due.receiver);
            sender->second.radio->transmit({{due.id, mailbox_->session},
                                            due.size,
                                            due.receiver.empty(),
                                            receiver == stations_.end() ? nullptr : receiver->second.radio,
                                            due.priority,
                                            due.powerDbm});
        }
    }
}

RadioReport PacketExchange::takeReport()
{
    return std::exchange(mailbox_->report, {});
}

void PacketExchange::endRun()
{
    std::vector<Unsent>& unsent = mailbox_->report.unsent;
    for (auto& [id, station] : stations_)
        withdraw(station, UnsentReason::RunEnded);
    for (const auto& [airNs, transmission] : waiting_)
        unsent.push_back({transmission.id, UnsentReason::RunEnded});
    waiting_.clear();
    // The order of a hash table must not reach the bridge's fingerprint.
    std::sort(unsent.begin(), unsent.end(), [](const Unsent& a, const Unsent& b) { return a.id < b.id; });
}

void PacketExchange::startSession()
{
    ++mailbox_->session;
    mailbox_->report = {};
    for (const std::string& id : withoutRadio_)
        mailbox_->report.radios[id] = false;
    waiting_.clear();
}

}  // namespace ers_bridge
