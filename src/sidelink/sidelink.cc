// The stations, and the order of events.
#include "sidelink/sidelink.h"

#include <stdexcept>
#include <utility>

namespace ers_bridge {
namespace {

constexpr std::int64_t noTime = INT64_MAX;

template <typename Row>
void moveRows(std::vector<Row>& from, std::vector<Row>& to)
{
    to.insert(to.end(), from.begin(), from.end());
    from.clear();
}

}  // namespace

Sidelink::Sidelink(const SidelinkParameters& parameters, const SidelinkSettings& settings,
                   std::shared_ptr<Channel> channel)
    : parameters_(parameters),
      settings_(settings),
      channel_(std::move(channel)),
      sensing_(parameters, settings.sensingDbm),
      slotNs_(1'000'000 / parameters.slotsPerMs),
      sensingMw_(fromDecibels(settings.sensingDbm)),
      blockNoiseMw_(fromDecibels(settings.noiseDbm) / static_cast<float>(parameters.resourceBlocks))
{
}

void Sidelink::place(const std::vector<Placement>& placements)
{
    std::vector<bool> wasPresent;
    for (Station& station : stations_)
        wasPresent.push_back(std::exchange(station.present, false));
    for (const Placement& placement : placements) {
        if (placement.station < 0)
            throw std::out_of_range("no such station");
        const auto number = static_cast<std::size_t>(placement.station);
        stations_.resize(std::max(stations_.size(), number + 1));
        Station& station = stations_[number];
        if (number >= wasPresent.size() || !wasPresent[number]) {
            station = Station();
            station.random = RandomStream(placement.key);
            station.since = now_ / slotNs_;
        }
        station.present = true;
        station.place = placement;
    }
    withdraw(Refusal::DepartedSender);
}

void Sidelink::send(const SendRow& packet)
{
    if (packet.airNs < now_ - 1 || static_cast<std::size_t>(packet.sender) >= stations_.size())
        throw std::invalid_argument("a packet is from no station, or is to go on air in the radio's past");
    handOvers_.push(packet);
}

std::int64_t Sidelink::run(std::int64_t until, std::int64_t delay)
{
    while (true) {
        const std::int64_t startNs = scheduled_.empty() ? noTime : scheduled_.begin()->first * slotNs_;
        const std::int64_t time = std::min({pendingNs_, startNs, handOvers_.empty() ? noTime : handOvers_.top().airNs});
        if (time >= until)
            return now_ = until;
        if (time == pendingNs_) {
            for (std::size_t i = 0; i < pending_.arrivals.size() && !finished_; ++i)
                if (stations_[pending_.arrivals[i].station].listening & pendingTopics_[i])
                    until = std::min(until, time + delay + 1);
            moveRows(pending_.arrivals, outcomes.arrivals);
            moveRows(pending_.losses, outcomes.losses);
            moveRows(pending_.signals, outcomes.signals);
            pendingTopics_.clear();
            pendingNs_ = noTime;
        }
        else if (time == startNs) {
            transmit(scheduled_.begin()->first, scheduled_.begin()->second);
            scheduled_.erase(scheduled_.begin());
        }
        else {
            handOver(handOvers_.top());
            handOvers_.pop();
        }
    }
}

void Sidelink::finish()
{
    finished_ = true;
    for (Station& station : stations_)
        station.present = false;
    withdraw(Refusal::RunEnded);
    run(noTime, 0);
}

std::vector<std::int64_t> Sidelink::endWindow(std::int64_t)
{
    std::vector<std::int64_t> busy;
    for (Station& station : stations_)
        busy.push_back(std::exchange(station.busyCells, 0) * slotNs_ / parameters_.subchannels);
    return busy;
}

}  // namespace ers_bridge
