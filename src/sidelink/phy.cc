// A slot on air: what arrives at each station, and what it senses and receives.
#include <utility>

#include "sidelink/sidelink.h"
#include "signal_rows.h"

namespace ers_bridge {

void Sidelink::transmit(std::int64_t slot, std::vector<Transmission>& transmissions)
{
    const int subchannels = parameters_.subchannels;
    std::sort(transmissions.begin(), transmissions.end(), [](auto& a, auto& b) { return a.key < b.key; });
    signals_.resize(std::max(signals_.size(), transmissions.size()));
    arriving_.resize(stations_.size() * subchannels);
    sending_.assign(stations_.size(), 0);
    for (std::size_t i = 0; i < transmissions.size(); ++i) {
        const auto& [packet, key, resource, intervalMs] = transmissions[i];
        Station& sender = stations_[packet.sender];
        outcomes.aired.push_back({packet.packet, slot * slotNs_});
        sending_[packet.sender] = 1;
        sender.busyCells += resource.count;
        channel_->spread(sender.place, static_cast<float>(packet.powerDbm), sender.random.next(), signals_[i]);
        signalsComputed += static_cast<std::int64_t>(signals_[i].size());
        const float share = 1.f / static_cast<float>(resource.count);
        for (const auto [station, milliwatts] : signals_[i])
            for (int offset = 0; offset < resource.count; ++offset) {
                Arriving& here = arriving_[station * subchannels + resource.first + offset];
                here.total += milliwatts * share;
                here.intervalMs = milliwatts > here.strongest ? intervalMs : here.intervalMs;
                here.strongest = std::max(here.strongest, milliwatts);
            }
    }
    pendingNs_ = slot * slotNs_ + slotNs_ * (parameters_.symbols - parameters_.guardSymbols) / parameters_.symbols;
    for (std::size_t i = 0; i < transmissions.size(); ++i) {
        receive(transmissions[i], signals_[i], pendingNs_);
        if (wantsSignals)
            noteSignals(transmissions[i], signals_[i]);
    }
    remember(slot);
}

/// The cause of a loss is a collision if the packet would have arrived with no interference.
void Sidelink::receive(const Transmission& transmission, const std::vector<Signal>& signals, std::int64_t end)
{
    const SendRow& packet = transmission.packet;
    const std::uint64_t key = stations_[packet.sender].random.next();
    const float noise = blockNoiseMw_ * static_cast<float>(blocksFor(packet.size));
    for (const auto [station, milliwatts] : signals) {
        const auto number = static_cast<std::int32_t>(station);
        if (milliwatts < sensingMw_ || (packet.receiver != everyone && packet.receiver != number))
            continue;
        const float interference = interferenceAt({station, milliwatts}, transmission.resource);
        const float draw = RandomStream(key ^ stations_[station].place.key).uniform();
        if (sending_[station]) {
            pending_.losses.push_back({packet.packet, number, LossCause::Sending});
        }
        else if (draw >= errorRate(milliwatts / (noise + interference))) {
            pending_.arrivals.push_back({packet.packet, end, number, toDecibels(milliwatts)});
            pendingTopics_.push_back(packet.topic);
        }
        else if (draw >= errorRate(milliwatts / noise)) {
            pending_.losses.push_back({packet.packet, number, LossCause::Collision});
        }
    }
}

inline float Sidelink::interferenceAt(const Signal& signal, const Resource& resource) const
{
    float interference = -signal.milliwatts;
    for (int offset = 0; offset < resource.count; ++offset)
        interference += arriving_[signal.station * parameters_.subchannels + resource.first + offset].total;
    // Rounding must not leave a strong signal some of itself as interference.
    return interference > signal.milliwatts * 1e-6f ? interference : 0;
}

void Sidelink::noteSignals(const Transmission& transmission, const std::vector<Signal>& signals)
{
    const SendRow& packet = transmission.packet;
    const float noise = blockNoiseMw_ * static_cast<float>(blocksFor(packet.size));
    for (const Signal& signal : signals)
        if (isMeantFor(packet, signal)) {
            SignalRow& row = pending_.signals.emplace_back(signalRow(*channel_, packet, signal));
            row.sinrDb = row.rssiDbm - toDecibels(noise + interferenceAt(signal, transmission.resource));
        }
}

/// Moves what has arrived into the stations' sensing and busy ratios.
void Sidelink::remember(std::int64_t slot)
{
    const int subchannels = parameters_.subchannels;
    Sensing::Cell* cell = sensing_.open(slot, stations_.size());
    Arriving* arriving = arriving_.data();
    for (std::size_t station = 0; station < stations_.size(); ++station)
        for (int subchannel = 0; subchannel < subchannels; ++subchannel, ++cell) {
            const Arriving here = std::exchange(*arriving++, Arriving());
            if (sending_[station]) {
                cell->reservedTens = Sensing::deaf;
                continue;
            }
            cell->rssi = static_cast<std::uint16_t>(bitsAs<std::uint32_t>(here.total) >> 16);
            if (here.total < sensingMw_ && here.strongest < sensingMw_)
                continue;
            ++stations_[station].busyCells;
            if (here.strongest >= sensingMw_) {
                cell->reservedDbm = static_cast<std::int8_t>(std::ceil(toDecibels(std::min(here.strongest, 1e6f))));
                cell->reservedTens = static_cast<std::uint8_t>(here.intervalMs / 10);
            }
        }
}

inline float Sidelink::errorRate(float sinr) const
{
    if (sinr > parameters_.clearSinr)
        return parameters_.clearErrorRate;
    return parameters_.blockErrors.at(toDecibels(std::max(sinr, 1e-30f)));
}

}  // namespace ers_bridge
