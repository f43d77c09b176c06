#include "TurnExchange.h"

#include <omnetpp.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "Connection.h"

using namespace omnetpp;

namespace ers_bridge {
namespace {

std::int64_t nowRoundedUpNs()
{
    const std::int64_t whole = simTime().inUnit(SIMTIME_NS);
    return whole + (SimTime(whole, SIMTIME_NS) < simTime());
}

Outcomes::Reason reasonOf(UnsentReason reason)
{
    switch (reason) {
    case UnsentReason::DepartedSender: return Outcomes::Reason::DepartedSender;
    case UnsentReason::OutsidePlayground: return Outcomes::Reason::OutsidePlayground;
    case UnsentReason::NoRadio: return Outcomes::Reason::NoRadio;
    case UnsentReason::TooLarge: return Outcomes::Reason::TooLarge;
    case UnsentReason::QueueFull: return Outcomes::Reason::QueueFull;
    case UnsentReason::RunEnded: break;
    }
    return Outcomes::Reason::RunEnded;
}

}  // namespace

void TurnExchange::accept(const Grant& grant)
{
    for (const auto& [station, id] : grant.joined) {
        joining_[id] = station;
        placeOf(station) = {};
    }
    for (const auto& [station, channels] : grant.listening)
        placeOf(station).listening = channels;
    for (const Grant::Send& send : grant.sends) {
        if (!known_.empty() && send.packet != known_.back().send.packet + 1)
            throw cRuntimeError("The bridge has skipped or repeated a packet's id");
        known_.push_back({send});
        waiting_.emplace(send.airNs, send.packet);
    }
}

Outcomes TurnExchange::takeOutcomes(std::int64_t timeNs)
{
    if (timeNs % busyWindowNs == 0 && std::exchange(lastWindowNs_, timeNs) != timeNs) {
        for (std::size_t station = 0; station < places_.size(); ++station)
            if (const auto busy = places_[station].radio ? places_[station].radio->takeBusySeconds() : std::nullopt)
                outcomes_.busy.push_back(
                    {timeNs, static_cast<Station>(station), static_cast<float>(*busy * 1e9 / busyWindowNs)});
        // Give up a packet before the bridge forgets it.
        const std::int64_t oldNs = timeNs - keepNs + 2 * busyWindowNs;
        for (; !known_.empty() && known_.front().send.airNs < oldNs; known_.pop_front()) {
            refuse(known_.front().send.packet, Outcomes::Reason::QueueTimeout);
            reportUnicastLoss(known_.front());
        }
    }
    return std::exchange(outcomes_, {});
}

void TurnExchange::stopSending()
{
    for (const auto& [airNs, packet] : std::exchange(waiting_, {}))
        refuse(packet, Outcomes::Reason::RunEnded);
}

Outcomes TurnExchange::endRun()
{
    stopSending();
    for (Place& place : places_)
        withdraw(place, UnsentReason::RunEnded);
    for (const Known& known : known_)
        reportUnicastLoss(known);
    return std::exchange(outcomes_, {});
}

void TurnExchange::attach(const std::string& id, BridgeRadio* radio)
{
    const Station station = settle(id, !radio);
    places_[station].radio = radio;
    places_[station].whyNoRadio = UnsentReason::NoRadio;
    if (radio)
        connect(*radio, id, station, shared_from_this());
}

void TurnExchange::leaveOut(const std::string& id)
{
    withdraw(places_[settle(id, true)], UnsentReason::OutsidePlayground);
}

void TurnExchange::remove(const std::string& id)
{
    if (const auto found = numbers_.extract(id))
        withdraw(places_[found.mapped()], UnsentReason::DepartedSender);
}

/// Returns a vehicle's station, and tells the bridge if it cannot receive, so that it is not counted as a loss.
Station TurnExchange::settle(const std::string& id, bool lacksRadio)
{
    if (const auto joining = joining_.extract(id))
        numbers_[id] = joining.mapped();
    const Station station = numbers_.at(id);
    if (std::exchange(places_[station].lacksRadio, lacksRadio) != lacksRadio)
        outcomes_.radios.push_back({station, !lacksRadio});
    return station;
}

void TurnExchange::withdraw(Place& place, UnsentReason reason)
{
    place.whyNoRadio = reason;
    if (BridgeRadio* radio = std::exchange(place.radio, nullptr))
        disconnect(*radio, reason);
}

std::optional<std::int64_t> TurnExchange::nextAirNs() const
{
    return waiting_.empty() ? std::nullopt : std::optional(waiting_.begin()->first);
}

void TurnExchange::transmitDue(std::int64_t nowNs)
{
    while (!waiting_.empty() && waiting_.begin()->first <= nowNs) {
        const Grant::Send send = find(waiting_.extract(waiting_.begin()).mapped())->send;
        const Place sender = placeOf(send.sender);
        if (!sender.radio) {
            refuse(send.packet, reasonOf(sender.whyNoRadio));
            continue;
        }
        const bool isKnown = send.receiver >= 0 && static_cast<std::size_t>(send.receiver) < places_.size();
        BridgeRadio::Packet packet{
            {send.packet, 0}, send.size, send.receiver == everyone, isKnown ? places_[send.receiver].radio : nullptr};
        if (send.priority >= 0)
            packet.priority = send.priority;
        if (!std::isnan(send.powerDbm))
            packet.powerDbm = send.powerDbm;
        sender.radio->transmit(packet);
        if (!sender.radio->reportsOnAir())
            onAir(packet.tag);
    }
}

void TurnExchange::onAir(const PacketTag& tag)
{
    if (Known* known = find(tag.id); known && known->state == Known::State::Waiting) {
        known->state = Known::State::Aired;
        outcomes_.aired.push_back({tag.id, nowRoundedUpNs()});
    }
}

/// A packet counts once for each station that it was meant for.
void TurnExchange::received(const PacketTag& tag, const std::string&, int station, std::optional<double> rssiDbm)
{
    onAir(tag);
    Known* known = find(tag.id);
    if (!known || !known->isOpenFor(station))
        return;
    known->settle(station);
    const std::int64_t timeNs = nowRoundedUpNs();
    outcomes_.arrivals.push_back({tag.id, timeNs, station, static_cast<float>(rssiDbm.value_or(NAN))});
    if ((places_[station].listening & known->send.channel) && onListened_)
        onListened_(timeNs);
}

/// A broadcast is sent once, so its first missed fragment decides.
void TurnExchange::lost(const PacketTag& tag, Station station, LossCause cause)
{
    Known* known = find(tag.id);
    if (station == everyone) {
        for (const auto& [id, number] : numbers_)
            lost(tag, number, cause);
    }
    if (!known || station == everyone || !known->isOpenFor(station))
        return;
    if (known->send.receiver != everyone) {
        known->unicastLoss = cause;
    }
    else {
        known->settle(station);
        if (cause != LossCause::TooWeak)
            outcomes_.losses.push_back({tag.id, station, cause});
    }
}

void TurnExchange::reportUnicastLoss(const Known& known)
{
    if (known.unicastLoss != LossCause::TooWeak && known.isOpenFor(known.send.receiver))
        outcomes_.losses.push_back({known.send.packet, known.send.receiver, known.unicastLoss});
}

bool TurnExchange::Known::isOpenFor(Station station) const
{
    const auto index = static_cast<std::size_t>(station);
    const bool isMeant = station != send.sender && (send.receiver == everyone || send.receiver == station);
    return state == State::Aired && isMeant && !(index < settled.size() && settled[index]);
}

void TurnExchange::Known::settle(Station station)
{
    settled.resize(std::max<std::size_t>(settled.size(), station + 1));
    settled[station] = true;
}

void TurnExchange::unsent(const PacketTag& tag, UnsentReason reason)
{
    if (const Known* known = find(tag.id);
        known && known->state == Known::State::Aired && !std::exchange(warnedOfQueue_, true))
        warn("a radio reports a packet as unsent that counts as on air, so it counts as lost. A radio that queues "
             "packets should override reportsOnAir(), and call reportOnAir()");
    refuse(tag.id, reasonOf(reason));
}

void TurnExchange::refuse(std::int64_t packet, Outcomes::Reason reason)
{
    if (Known* known = find(packet); known && known->state == Known::State::Waiting) {
        known->state = Known::State::Refused;
        outcomes_.unsent.push_back({packet, reason});
    }
}

TurnExchange::Known* TurnExchange::find(std::int64_t packet)
{
    if (known_.empty() || packet < known_.front().send.packet || packet > known_.back().send.packet)
        return nullptr;
    return &known_[packet - known_.front().send.packet];
}

TurnExchange::Place& TurnExchange::placeOf(Station station)
{
    places_.resize(std::max<std::size_t>(places_.size(), station + 1));
    return places_[station];
}

}  // namespace ers_bridge
