// The stations, and the order of events.
#include "wifi/wifi.h"

#include <stdexcept>

namespace ers_bridge {
namespace {

/// An acknowledgement takes the highest basic rate that is not above the data's.
double ackRateFor(const std::vector<double>& basicRatesMbps, double dataRateMbps)
{
    double found = basicRatesMbps.at(0);
    for (const double rate : basicRatesMbps)
        if (rate <= dataRateMbps)
            found = rate;
    return found;
}

ErrorRate errorsAt(const WifiParameters& parameters, double rateMbps)
{
    return parameters.frameErrors ? ErrorRate(*parameters.frameErrors) : ErrorRate(parameters.modes.at(rateMbps));
}

}  // namespace

Wifi::Wifi(const WifiParameters& parameters, const WifiSettings& settings, std::shared_ptr<Channel> channel)
    : parameters_(parameters),
      settings_(settings),
      channel_(std::move(channel)),
      ackRateMbps_(ackRateFor(parameters.basicRatesMbps, settings.rateMbps)),
      headerErrors_(errorsAt(parameters, parameters.basicRatesMbps.front())),
      dataErrors_(errorsAt(parameters, settings.rateMbps)),
      ackErrors_(errorsAt(parameters, ackRateMbps_)),
      headerNs_(parameters.frameErrors ? 0 : parameters.preambleNs),
      ackNs_(parameters.airtimeNs(parameters.ackBytes, ackRateMbps_)),
      slowestAckNs_(parameters.airtimeNs(parameters.ackBytes, parameters.basicRatesMbps.front())),
      sensingMw_(fromDecibels(settings.sensingDbm)),
      noiseMw_(fromDecibels(settings.noiseDbm)),
      captureRatio_(fromDecibels(settings.captureDb))
{
}

void Wifi::place(const std::vector<Placement>& placements)
{
    std::vector<bool> listed(stations_.size());
    for (const Placement& placement : placements) {
        if (placement.station < 0)
            throw std::out_of_range("no such station");
        const auto number = static_cast<std::size_t>(placement.station);
        if (number >= stations_.size()) {
            stations_.resize(number + 1);
            antennas_.resize(number + 1);
            listed.resize(number + 1);
        }
        Station& station = stations_[number];
        if (!station.present) {
            station = Station();
            station.present = true;
            station.deferUntil = INT64_MIN;
            station.edca.start(parameters_, placement.key);
            station.frameKeys = RandomStream(~placement.key);
        }
        station.place = placement;
        station.key = placement.key;
        station.number = placement.station;
        listed[number] = true;
    }
    for (std::size_t number = 0; number < stations_.size(); ++number)
        if (stations_[number].present && !listed[number])
            withdraw(stations_[number], Refusal::DepartedSender);
}

void Wifi::send(const SendRow& packet)
{
    if (packet.airNs < now_)
        throw std::invalid_argument("a packet is to go on air in the radio's past");
    handOvers_.push({packet.airNs, Kind::HandOver, stations_.at(packet.sender).key, packet.sender, packet});
}

std::int64_t Wifi::run(std::int64_t until, std::int64_t delay)
{
    until_ = until;
    delay_ = delay;
    while (true) {
        auto& queue =
            !handOvers_.empty() && (events_.empty() || events_.top() < handOvers_.top()) ? handOvers_ : events_;
        if (queue.empty() || queue.top().time >= until_)
            break;
        const Event event = queue.top();
        queue.pop();
        now_ = event.time;
        if (event.kind == Kind::FrameEnd) {
            endFrame(static_cast<std::int32_t>(event.subject));
            continue;
        }
        Station& station = stations_[event.subject];
        if (event.kind == Kind::HandOver)
            handOver(station, event.packet);
        else if (event.kind == Kind::Access && station.accessAt == now_)  // otherwise it was put off
            access(station);
        else if (event.kind == Kind::Acknowledge && station.present && !station.sending)
            startFrame(station, event.packet, true);
        else if (event.kind == Kind::ExchangeEnd)
            endExchange(station);
    }
    return until_;
}

void Wifi::finish()
{
    finished_ = true;
    for (Station& station : stations_)
        withdraw(station, Refusal::RunEnded);
    run(never, 0);
}

std::vector<std::int64_t> Wifi::endWindow(std::int64_t now)
{
    std::vector<std::int64_t> busy;
    for (Station& station : stations_) {
        dropOld(station, now);  // a queue that never wins the medium must not hold its packets for ever
        if (station.busyCount > 0)
            station.busyTotal += now - std::exchange(station.busySince, now);
        busy.push_back(std::exchange(station.busyTotal, 0));
    }
    return busy;
}

}  // namespace ers_bridge
