// Semi-persistent scheduling: which resource a packet gets.
#include <utility>

#include "sidelink/sidelink.h"

namespace ers_bridge {
namespace {

/// 3GPP TS 36.321, 5.14.1.1: a reservation lasts for half a second to one and a half.
int drawCounter(int intervalMs, RandomStream& random)
{
    const int scale = std::max(1, 100 / intervalMs);
    return 5 * scale + static_cast<int>(random.next() % (10 * scale + 1));
}

}  // namespace

/// A packet that is larger than the layout's takes more resource blocks, in proportion.
int Sidelink::blocksFor(int bytes) const
{
    const int blocks = parameters_.packetBlocks;
    return std::max(blocks, (bytes * blocks + parameters_.packetBytes - 1) / parameters_.packetBytes);
}

/// Notes a packet's time, and returns the reservation interval in ms that fits the station's traffic.
int Sidelink::intervalOf(Station& station, std::int64_t now) const
{
    auto& gaps = station.gapsMs;
    if (const std::int64_t last = std::exchange(station.lastPacketNs, now); last >= 0)
        gaps = {gaps[1], gaps[2], static_cast<int>(std::min<std::int64_t>((now - last) / 1'000'000, 100))};
    const int median = std::max(std::min(gaps[0], gaps[1]), std::min(std::max(gaps[0], gaps[1]), gaps[2]));
    if (settings_.reservationMs > 0)
        return settings_.reservationMs;
    if (median >= 75)
        return 100;
    return median >= 35 ? 50 : 20;
}

/// 3GPP TS 36.321, 5.14.1.1.
void Sidelink::handOver(const SendRow& packet)
{
    Station& station = stations_[packet.sender];
    const int subchannelBlocks = parameters_.resourceBlocks / parameters_.subchannels;
    const int needed = (blocksFor(packet.size) + parameters_.controlBlocks + subchannelBlocks - 1) / subchannelBlocks;
    if (!station.present || needed > parameters_.subchannels) {
        const Refusal absence = finished_ ? Refusal::RunEnded : Refusal::DepartedSender;
        outcomes.unsent.push_back({packet.packet, station.present ? Refusal::TooLarge : absence});
        return;
    }
    const std::int64_t now = packet.airNs / slotNs_;
    const int intervalMs = intervalOf(station, packet.airNs), interval = intervalMs * parameters_.slotsPerMs;
    const int window = std::min(intervalMs, parameters_.selectionMs) * parameters_.slotsPerMs;
    Sensing::Request request{static_cast<std::size_t>(packet.sender), station.since, now, window, interval, needed, {}};
    auto& booked = station.booked;
    booked.erase(std::remove_if(booked.begin(), booked.end(), [&](std::int64_t slot) { return slot <= now; }),
                 booked.end());
    for (const std::int64_t slot : booked)
        request.booked.set(slot - now - 1);

    Resource& reserved = station.reserved;
    const bool holds = station.counter > 0 && intervalMs == station.intervalMs &&
                       now - reserved.slot <= parameters_.sensingMs * parameters_.slotsPerMs;
    // An earlier packet has the reservation's next turn, so this one is sent once, with no reservation of its own.
    const bool isExtra = holds && reserved.slot > now;
    const std::int64_t turn = holds && !isExtra ? now + interval - (now - reserved.slot) % interval : 0;
    Transmission transmission{packet, station.place.key, {turn, reserved.first, needed}, 0};
    if (turn == 0 || turn > now + window || needed > reserved.count || request.booked[turn - now - 1]) {
        const std::optional<Resource> found = sensing_.select(request, station.random);
        if (!found) {
            outcomes.unsent.push_back({packet.packet, Refusal::QueueFull});
            return;
        }
        transmission.resource = *found;
        if (!isExtra) {
            reserved = *found;
            station.intervalMs = intervalMs;
            station.counter = drawCounter(intervalMs, station.random);
        }
    }
    if (!isExtra) {
        reserved.slot = transmission.resource.slot;
        if (--station.counter == 0 && station.random.uniform() < settings_.keepProbability)
            station.counter = drawCounter(intervalMs, station.random);
        transmission.intervalMs = station.counter > 0 ? intervalMs : 0;
    }
    booked.push_back(transmission.resource.slot);
    scheduled_[transmission.resource.slot].push_back(transmission);
}

/// Refuses the packets of the stations that are not there.
void Sidelink::withdraw(Refusal reason)
{
    for (auto& [slot, transmissions] : scheduled_)
        for (std::size_t i = transmissions.size(); i-- > 0;)
            if (!stations_[transmissions[i].packet.sender].present) {
                outcomes.unsent.push_back({transmissions[i].packet.packet, reason});
                transmissions.erase(transmissions.begin() + i);
            }
}

}  // namespace ers_bridge
