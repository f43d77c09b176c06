// A packet's way through its sender's queue: access to the medium, retries, and giving up.
#include "wifi/wifi.h"

namespace ers_bridge {

void Wifi::handOver(Station& station, const SendRow& packet)
{
    Edca::Queue& queue = station.edca.queueFor(packet.priority);
    if (!station.present) {
        outcomes.unsent.push_back({packet.packet, finished_ ? Refusal::RunEnded : Refusal::DepartedSender});
    }
    else if (packet.size > parameters_.largestPayloadBytes) {
        outcomes.unsent.push_back({packet.packet, Refusal::TooLarge});
    }
    else if (queue.entries.size() >= settings_.queuePackets) {
        outcomes.unsent.push_back({packet.packet, Refusal::QueueFull});
    }
    else {
        station.edca.push(queue, packet, now_);
        contend(station);
    }
}

void Wifi::access(Station& station)
{
    dropOld(station, now_);
    station.accessAt = never;
    if (station.edca.nextAccess(now_) != now_) {
        contend(station);  // the packet that was due has just been dropped
        return;
    }
    Edca::Queue& queue = *station.edca.access(now_);
    const SendRow packet = queue.entries.front().packet;
    if (++queue.entries.front().attempts == 1)
        outcomes.aired.push_back({packet.packet, now_});
    if (packet.receiver == everyone) {
        station.edca.pop(queue);
    }
    else {
        station.exchange = packet.priority;
        station.acknowledged = false;
        queue.entries.front().cause = LossCause::TooWeak;
        queue.entries.front().signal.reset();
        station.deferUntil = now_ + dataNs(packet) + parameters_.sifsNs + ackNs_;
        schedule(station.deferUntil, Kind::ExchangeEnd, station);
    }
    startFrame(station, packet, false);
}

void Wifi::endExchange(Station& station)
{
    Edca::Queue& queue = station.edca.queueFor(std::exchange(station.exchange, -1));
    if (station.acknowledged || !station.present || queue.entries.front().attempts >= parameters_.mostAttempts) {
        giveUp(queue.entries.front(), Refusal::RunEnded);
        station.edca.pop(queue);
    }
    else {
        station.edca.retry(queue);
    }
    contend(station);
}

/// Accounts for a packet that leaves its queue. `reason` holds only if it has never been on air.
void Wifi::giveUp(const Edca::Entry& entry, Refusal reason)
{
    if (entry.signal && !entry.delivered)
        outcomes.signals.push_back(*entry.signal);
    if (entry.attempts == 0)
        outcomes.unsent.push_back({entry.packet.packet, reason});
    else if (!entry.delivered && entry.cause != LossCause::TooWeak)
        outcomes.losses.push_back({entry.packet.packet, entry.packet.receiver, entry.cause});
}

bool Wifi::awaitsAck(Station& station, const Edca::Queue& queue)
{
    return station.exchange >= 0 && &queue == &station.edca.queueFor(station.exchange);
}

void Wifi::dropOld(Station& station, std::int64_t now)
{
    for (Edca::Queue& queue : station.edca.queues())
        while (!queue.entries.empty() && !awaitsAck(station, queue) &&
               now - queue.entries.front().packet.airNs > parameters_.lifetimeNs) {
            giveUp(queue.entries.front(), Refusal::QueueTimeout);
            queue.entries.pop_front();
            queue.window = queue.leastWindow;
        }
}

void Wifi::withdraw(Station& station, Refusal reason)
{
    station.present = false;
    station.accessAt = never;
    for (Edca::Queue& queue : station.edca.queues()) {
        // A unicast that awaits its acknowledgement stays until endExchange().
        const std::size_t kept = awaitsAck(station, queue) ? 1 : 0;
        for (std::size_t i = kept; i < queue.entries.size(); ++i)
            giveUp(queue.entries[i], reason);
        queue.entries.resize(kept);
    }
}

}  // namespace ers_bridge
