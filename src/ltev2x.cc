#include "ltev2x.h"

#include <stdexcept>
#include <utility>

namespace ers_bridge {
namespace {

constexpr std::int64_t subframeNs = 1'000'000, noTime = INT64_MAX;
constexpr int allBlocks = 50, controlBlocks = 2;  // resource blocks in 10 MHz, and those of a packet's SCI
constexpr int publishedBytes = 190;

// The block error rates of Gonzalez-Martin et al. (IEEE TVT 2019), at an SINR of -2, 0, ... 20 dB.
using ErrorRates = std::array<float, 12>;
constexpr ErrorRates withTwo = {1, 0.9f, 0.7f, 0.3f, 0.09f, 0.02f, 0.002f, 1e-3f, 1e-3f, 1e-3f, 1e-3f, 1e-3f};
constexpr ErrorRates withFour = {1, 1, 0.9f, 0.7f, 0.4f, 0.13f, 0.045f, 0.017f, 0.007f, 1e-3f, 1e-3f, 1e-3f};

template <typename Row>
void moveRows(std::vector<Row>& from, std::vector<Row>& to)
{
    to.insert(to.end(), from.begin(), from.end());
    from.clear();
}

/// 3GPP TS 36.321, 5.14.1.1: a reservation lasts for half a second to one and a half.
int drawCounter(int interval, RandomStream& random)
{
    const int scale = std::max(1, 100 / interval);
    return 5 * scale + static_cast<int>(random.next() % (10 * scale + 1));
}

}  // namespace

LteV2x::LteV2x(const LteV2xSettings& settings, Propagation propagation)
    : settings_(settings),
      propagation_(std::move(propagation)),
      sensing_(settings.subchannels, settings.sensingDbm),
      sensingMw_(fromDecibels(settings.sensingDbm)),
      blockNoiseMw_(fromDecibels(settings.noiseDbm) / allBlocks)
{
    if (settings.subchannels != 2 && settings.subchannels != mostSubchannels)
        throw std::invalid_argument("there must be 2 or 4 subchannels");
}

void LteV2x::place(const std::vector<Placement>& placements)
{
    std::vector<bool> wasPresent;
    for (Station& station : stations_)
        wasPresent.push_back(std::exchange(station.present, false));
    for (const Placement& one : placements) {
        if (one.station < 0)
            throw std::out_of_range("no such station");
        const auto number = static_cast<std::size_t>(one.station);
        stations_.resize(std::max(stations_.size(), number + 1));
        Station& station = stations_[number];
        if (number >= wasPresent.size() || !wasPresent[number]) {
            station = Station();
            station.random = RandomStream(one.key);
            station.since = now_ / subframeNs;
        }
        station.present = true;
        station.place = one;
    }
    withdraw(Refusal::DepartedSender);
    propagation_.place(placements);
}

void LteV2x::send(const SendRow& packet)
{
    if (packet.airNs < now_ - 1 || static_cast<std::size_t>(packet.sender) >= stations_.size())
        throw std::invalid_argument("a packet is from no station, or is to go on air in the radio's past");
    handOvers_.push(packet);
}

std::int64_t LteV2x::run(std::int64_t until, std::int64_t delay)
{
    while (true) {
        const std::int64_t startNs = scheduled_.empty() ? noTime : scheduled_.begin()->first * subframeNs;
        const std::int64_t time = std::min({pendingNs_, startNs, handOvers_.empty() ? noTime : handOvers_.top().airNs});
        if (time >= until)
            return now_ = until;
        if (time == pendingNs_) {
            for (std::size_t i = 0; i < pending_.arrivals.size() && !finished_; ++i)
                if (stations_[pending_.arrivals[i].station].listening & pendingChannels_[i])
                    until = std::min(until, time + delay + 1);
            moveRows(pending_.arrivals, outcomes.arrivals);
            moveRows(pending_.losses, outcomes.losses);
            pendingChannels_.clear();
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

void LteV2x::finish()
{
    finished_ = true;
    for (Station& station : stations_)
        station.present = false;
    withdraw(Refusal::RunEnded);
    run(noTime, 0);
}

std::vector<std::int64_t> LteV2x::endWindow(std::int64_t)
{
    std::vector<std::int64_t> busy;
    for (Station& station : stations_)
        busy.push_back(std::exchange(station.busyCells, 0) * subframeNs / settings_.subchannels);
    return busy;
}

/// The paper's packet takes 10 resource blocks with four subchannels, and 12 with two. A larger one takes more.
int LteV2x::blocksFor(int bytes) const
{
    const int published = settings_.subchannels == 2 ? 12 : 10;
    return std::max(published, (bytes * published + publishedBytes - 1) / publishedBytes);
}

/// Notes a packet's time, and returns the reservation interval that fits the station's traffic.
int LteV2x::intervalOf(Station& station, std::int64_t now) const
{
    auto& gaps = station.gapsMs;
    if (const std::int64_t last = std::exchange(station.lastPacketNs, now); last >= 0)
        gaps = {gaps[1], gaps[2], static_cast<int>(std::min<std::int64_t>((now - last) / subframeNs, 100))};
    const int median = std::max(std::min(gaps[0], gaps[1]), std::min(std::max(gaps[0], gaps[1]), gaps[2]));
    if (settings_.reservationMs > 0)
        return settings_.reservationMs;
    return median >= 75 ? 100 : median >= 35 ? 50 : 20;
}

/// 3GPP TS 36.321, 5.14.1.1.
void LteV2x::handOver(const SendRow& packet)
{
    Station& station = stations_[packet.sender];
    const int blocksInOne = allBlocks / settings_.subchannels;
    const int needed = (blocksFor(packet.size) + controlBlocks + blocksInOne - 1) / blocksInOne;
    if (!station.present || needed > settings_.subchannels) {
        const Refusal absence = finished_ ? Refusal::RunEnded : Refusal::DepartedSender;
        outcomes.unsent.push_back({packet.packet, station.present ? Refusal::TooLarge : absence});
        return;
    }
    const std::int64_t now = packet.airNs / subframeNs;
    const int interval = intervalOf(station, packet.airNs), window = std::min(interval, longestWindow);
    Sensing::Request request{static_cast<std::size_t>(packet.sender), station.since, now, window, needed, interval, {}};
    auto& booked = station.booked;
    booked.erase(std::remove_if(booked.begin(), booked.end(), [&](std::int64_t one) { return one <= now; }),
                 booked.end());
    for (const std::int64_t one : booked)
        request.booked.set(one - now - 1);

    Resource& reserved = station.reserved;
    const bool holds =
        station.counter > 0 && interval == station.interval && now - reserved.subframe <= sensedSubframes;
    // An earlier packet has the reservation's next turn, so this one is sent once, with no reservation of its own.
    const bool isExtra = holds && reserved.subframe > now;
    const std::int64_t turn = holds && !isExtra ? now + interval - (now - reserved.subframe) % interval : 0;
    Transmission one{packet, station.place.key, {turn, reserved.first, needed}, 0};
    if (!turn || turn > now + window || needed > reserved.count || request.booked[turn - now - 1]) {
        const std::optional<Resource> found = sensing_.select(request, station.random);
        if (!found) {
            outcomes.unsent.push_back({packet.packet, Refusal::QueueFull});
            return;
        }
        one.resource = *found;
        if (!isExtra) {
            reserved = *found;
            station.interval = interval;
            station.counter = drawCounter(interval, station.random);
        }
    }
    if (!isExtra) {
        reserved.subframe = one.resource.subframe;
        if (--station.counter == 0 && station.random.uniform() < settings_.keepProbability)
            station.counter = drawCounter(interval, station.random);
        one.interval = station.counter > 0 ? interval : 0;
    }
    booked.push_back(one.resource.subframe);
    scheduled_[one.resource.subframe].push_back(one);
}

void LteV2x::transmit(std::int64_t subframe, std::vector<Transmission>& transmissions)
{
    std::sort(transmissions.begin(), transmissions.end(), [](auto& a, auto& b) { return a.key < b.key; });
    signals_.resize(std::max(signals_.size(), transmissions.size()));
    arriving_.resize(stations_.size() * settings_.subchannels);
    sending_.assign(stations_.size(), 0);
    for (std::size_t i = 0; i < transmissions.size(); ++i) {
        const auto& [packet, key, resource, interval] = transmissions[i];
        Station& sender = stations_[packet.sender];
        outcomes.aired.push_back({packet.packet, subframe * subframeNs});
        sending_[packet.sender] = 1;
        sender.busyCells += resource.count;
        propagation_.spread(sender.place, static_cast<float>(packet.powerDbm), sender.random.next(), signals_[i]);
        signalsComputed += static_cast<std::int64_t>(signals_[i].size());
        const float share = 1.f / static_cast<float>(resource.count);
        for (const auto [station, milliwatts] : signals_[i])
            for (int offset = 0; offset < resource.count; ++offset) {
                Arriving& here = arriving_[station * settings_.subchannels + resource.first + offset];
                here.total += milliwatts * share;
                here.interval = milliwatts > here.strongest ? interval : here.interval;
                here.strongest = std::max(here.strongest, milliwatts);
            }
    }
    // The last of a subframe's 14 symbols is a guard: TS 36.211, 9.2.5.
    pendingNs_ = subframe * subframeNs + subframeNs * 13 / 14;
    for (std::size_t i = 0; i < transmissions.size(); ++i)
        receive(transmissions[i], signals_[i], pendingNs_);
    remember(subframe);
}

/// The cause of a loss is a collision if the packet would have arrived with no interference.
void LteV2x::receive(const Transmission& one, const std::vector<Signal>& signals, std::int64_t end)
{
    const SendRow& packet = one.packet;
    const std::uint64_t key = stations_[packet.sender].random.next();
    const float noise = blockNoiseMw_ * static_cast<float>(blocksFor(packet.size));
    for (const auto [station, milliwatts] : signals) {
        const auto number = static_cast<std::int32_t>(station);
        if (milliwatts < sensingMw_ || (packet.receiver != everyone && packet.receiver != number))
            continue;
        float interference = -milliwatts;
        for (int offset = 0; offset < one.resource.count; ++offset)
            interference += arriving_[station * settings_.subchannels + one.resource.first + offset].total;
        // Rounding must not leave a strong signal some of itself as interference.
        interference = interference > milliwatts * 1e-6f ? interference : 0;
        const float luck = RandomStream(key ^ stations_[station].place.key).uniform();
        if (sending_[station]) {
            pending_.losses.push_back({packet.packet, number, LossCause::Sending});
        }
        else if (luck >= errorRate(milliwatts / (noise + interference))) {
            pending_.arrivals.push_back({packet.packet, end, number, toDecibels(milliwatts)});
            pendingChannels_.push_back(packet.channel);
        }
        else if (luck >= errorRate(milliwatts / noise)) {
            pending_.losses.push_back({packet.packet, number, LossCause::Collision});
        }
    }
}

/// Moves what has arrived into the stations' sensing and busy ratios.
void LteV2x::remember(std::int64_t subframe)
{
    Sensing::Cell* cell = sensing_.open(subframe, stations_.size());
    Arriving* arriving = arriving_.data();
    for (std::size_t station = 0; station < stations_.size(); ++station)
        for (int subchannel = 0; subchannel < settings_.subchannels; ++subchannel, ++cell) {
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
                cell->reservedTens = static_cast<std::uint8_t>(here.interval / 10);
            }
        }
}

float LteV2x::errorRate(float sinr) const
{
    if (sinr > 100)
        return 1e-4f;
    const ErrorRates& rates = settings_.subchannels == 2 ? withTwo : withFour;
    const float place = std::clamp(toDecibels(std::max(sinr, 0.1f)) / 2 + 1, 0.f, 10.999f);
    const int below = static_cast<int>(place);
    return rates[below] + (place - static_cast<float>(below)) * (rates[below + 1] - rates[below]);
}

/// Refuses the packets of the stations that are not there.
void LteV2x::withdraw(Refusal reason)
{
    for (auto& [subframe, transmissions] : scheduled_)
        for (std::size_t i = transmissions.size(); i-- > 0;)
            if (!stations_[transmissions[i].packet.sender].present) {
                outcomes.unsent.push_back({transmissions[i].packet.packet, reason});
                transmissions.erase(transmissions.begin() + i);
            }
}

}  // namespace ers_bridge
