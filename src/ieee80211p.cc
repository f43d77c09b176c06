#include "ieee80211p.h"

#include <stdexcept>
#include <utility>

namespace ers_bridge {
namespace {

constexpr std::int32_t largestPayload = 2304, headerBytes = 30, ackBytes = 14;
constexpr std::int64_t preambleNs = 40'000;
constexpr int mostAttempts = 7;  // the default of dot11ShortRetryLimit
constexpr std::int64_t lifetimeNs = 512'000'000;  // the default of dot11EDCATableMSDULifetime
constexpr float unitsPerMilliwatt = 1e15f, bandwidthMhz = 10;

std::int64_t durationNs(std::int32_t bytes, double rateMbps)
{
    return preambleNs + std::llround(8000.0 * bytes / rateMbps);
}

std::int64_t unitsOf(float milliwatts)
{
    return static_cast<std::int64_t>(std::min(milliwatts, 1.f) * unitsPerMilliwatt);
}

}  // namespace

Ieee80211p::Ieee80211p(const Ieee80211pSettings& settings, Propagation propagation)
    : settings_(settings),
      propagation_(std::move(propagation)),
      // An acknowledgement takes the highest mandatory rate that is not above the data's.
      ackRateMbps_(settings.rateMbps >= 12  ? 12
                   : settings.rateMbps >= 6 ? 6
                                            : 3),
      ackNs_(durationNs(ackBytes, ackRateMbps_)),
      sensingMw_(fromDecibels(settings.sensingDbm)),
      noiseMw_(fromDecibels(settings.noiseDbm))
{
}

void Ieee80211p::place(const std::vector<Placement>& placements)
{
    std::vector<bool> listed(stations_.size());
    for (const Placement& one : placements) {
        if (one.station < 0)
            throw std::out_of_range("no such station");
        const auto number = static_cast<std::size_t>(one.station);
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
            station.edca.seed(one.key);
            station.frameKeys = RandomStream(~one.key);
        }
        station.place = one;
        station.key = one.key;
        station.number = one.station;
        listed[number] = true;
    }
    for (std::size_t number = 0; number < stations_.size(); ++number)
        if (stations_[number].present && !listed[number])
            withdraw(stations_[number], Refusal::DepartedSender);
    propagation_.place(placements);
}

void Ieee80211p::send(const SendRow& packet)
{
    if (packet.airNs < now_)
        throw std::invalid_argument("a packet is to go on air in the radio's past");
    handOvers_.push({packet.airNs, Kind::HandOver, stations_.at(packet.sender).key, packet.sender, packet});
}

std::int64_t Ieee80211p::run(std::int64_t until, std::int64_t delay)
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

void Ieee80211p::finish()
{
    finished_ = true;
    for (Station& station : stations_)
        withdraw(station, Refusal::RunEnded);
    run(never, 0);
}

std::vector<std::int64_t> Ieee80211p::endWindow(std::int64_t now)
{
    std::vector<std::int64_t> busy;
    for (Station& station : stations_) {
        dropOld(station, now);  // a queue that never wins the medium must not hold its packets for ever
        if (station.framesSensed > 0)
            station.busyTotal += now - std::exchange(station.busySince, now);
        busy.push_back(std::exchange(station.busyTotal, 0));
    }
    return busy;
}

void Ieee80211p::schedule(std::int64_t time, Kind kind, const Station& station, const SendRow& packet)
{
    events_.push({time, kind, station.key, station.number, packet});
}

void Ieee80211p::handOver(Station& station, const SendRow& packet)
{
    Edca::Queue& queue = station.edca.queueFor(packet.priority);
    if (!station.present) {
        outcomes.unsent.push_back({packet.packet, finished_ ? Refusal::RunEnded : Refusal::DepartedSender});
    }
    else if (packet.size > largestPayload) {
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

void Ieee80211p::contend(Station& station)
{
    const std::int64_t time = station.sending ? never : station.edca.nextAccess(now_);
    if (std::exchange(station.accessAt, time) != time && time != never)
        schedule(time, Kind::Access, station);
}

void Ieee80211p::access(Station& station)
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
        station.deferUntil = now_ + durationNs(packet.size + headerBytes, settings_.rateMbps) + sifsNs + ackNs_;
        schedule(station.deferUntil, Kind::ExchangeEnd, station);
    }
    startFrame(station, packet, false);
}

void Ieee80211p::startFrame(Station& sender, const SendRow& packet, bool isAck)
{
    if (freeFrames_.empty()) {
        freeFrames_.push_back(static_cast<std::int32_t>(frames_.size()));
        frames_.emplace_back();
    }
    const std::int32_t number = freeFrames_.back();
    freeFrames_.pop_back();
    Frame& frame = frames_[number];
    frame.packet = packet;
    frame.isAck = isAck;
    frame.key = sender.frameKeys.next();
    frame.listeners.clear();
    frame.durationNs = isAck ? ackNs_ : durationNs(packet.size + headerBytes, settings_.rateMbps);
    events_.push({now_ + frame.durationNs, Kind::FrameEnd, sender.key, number, {}});

    stopReceiving(sender, LossCause::Sending);
    sender.sending = true;
    sender.accessAt = never;
    sender.edca.pause(now_);
    senseBusy(sender);

    propagation_.spread(sender.place, static_cast<float>(packet.powerDbm), frame.key, frame.signals);
    signalsComputed += static_cast<std::int64_t>(frame.signals.size());
    // Whether a signal is sensed is too random for the processor to predict, so the list is made with no branch.
    sensed_.resize(std::max(sensed_.size(), frame.signals.size()));
    std::size_t count = 0;
    for (const Signal& signal : frame.signals) {
        __builtin_prefetch(&antennas_[signal.station]);
        sensed_[count] = signal;
        count += signal.milliwatts >= sensingMw_;
    }
    // In a large town, the stations are not in the cache.
    for (std::size_t i = 0; i < count; ++i)
        for (const int offset : {0, 64})
            __builtin_prefetch(reinterpret_cast<const char*>(&stations_[sensed_[i].station]) + offset);
    for (const Signal& signal : frame.signals)
        changePower(antennas_[signal.station], unitsOf(signal.milliwatts));
    for (std::size_t i = 0; i < count; ++i) {
        const auto [receiver, milliwatts] = sensed_[i];
        Station& station = stations_[receiver];
        frame.listeners.push_back({receiver, milliwatts, startReceiving(station, number, milliwatts)});
        senseBusy(station);
    }
}

/// A station receives the first frame that it senses. Of those that begin together, it takes the strongest.
LossCause Ieee80211p::startReceiving(Station& station, std::int32_t frame, float milliwatts)
{
    if (station.sending)
        return LossCause::Sending;
    if (station.receiving < 0)
        station.receivingSince = now_;
    else if (now_ - station.receivingSince > ccaNs)
        return LossCause::BusyReceiving;
    else if (milliwatts > frames_[station.receiving].listeners[station.listener].milliwatts)
        stopReceiving(station, LossCause::Collision);
    else
        return LossCause::Collision;
    station.receiving = frame;
    station.listener = static_cast<std::int32_t>(frames_[frame].listeners.size());
    const auto rate = static_cast<float>(frames_[frame].isAck ? ackRateMbps_ : settings_.rateMbps);
    Antenna& antenna = antennas_[station.number];
    antenna = {antenna.power, unitsOf(milliwatts), now_, milliwatts * bandwidthMhz / rate, 0};
    return LossCause::None;
}

void Ieee80211p::stopReceiving(Station& station, LossCause cause)
{
    if (station.receiving >= 0)
        frames_[std::exchange(station.receiving, -1)].listeners[station.listener].cause = cause;
    antennas_[station.number].bitEnergy = 0;
}

/// A signal begins or ends. That closes a part of the frame that is being received, in which the SINR was constant.
inline void Ieee80211p::changePower(Antenna& antenna, std::int64_t change)
{
    if (antenna.bitEnergy > 0) {
        const float interference = static_cast<float>(antenna.power - antenna.wanted) * (1 / unitsPerMilliwatt);
        const float risk = errorRate_.risk(antenna.bitEnergy / (noiseMw_ + interference));
        antenna.risk += risk * static_cast<float>(now_ - std::exchange(antenna.since, now_));
    }
    antenna.power += change;
}

void Ieee80211p::endFrame(std::int32_t number)
{
    Frame& frame = frames_[number];
    for (const Signal& signal : frame.signals)
        changePower(antennas_[signal.station], -unitsOf(signal.milliwatts));
    for (Listener& listener : frame.listeners) {
        Station& station = stations_[listener.station];
        if (listener.cause == LossCause::None) {
            stopReceiving(station, decode(frame, listener));
            // Leave time for an acknowledgement: by the EIFS after a damaged frame, by the NAV after a unicast.
            if (listener.cause != LossCause::None)
                station.deferUntil = std::max(station.deferUntil, now_ + sifsNs + durationNs(ackBytes, 3));
            else if (!frame.isAck && frame.packet.receiver != everyone)
                station.deferUntil = std::max(station.deferUntil, now_ + sifsNs + ackNs_);
        }
        deliver(frame, listener);
        senseIdle(station);
    }
    Station& sender = stations_[frame.packet.sender];
    sender.sending = false;
    senseIdle(sender);
    freeFrames_.push_back(number);
}

/// The cause is a collision if the frame would have arrived with no interference.
LossCause Ieee80211p::decode(const Frame& frame, const Listener& listener) const
{
    const Antenna& antenna = antennas_[listener.station];
    const float bearable = -logarithm2(RandomStream(frame.key ^ stations_[listener.station].key).uniform());
    if (antenna.risk / static_cast<float>(frame.durationNs) <= bearable)
        return LossCause::None;
    return errorRate_.risk(antenna.bitEnergy / noiseMw_) <= bearable ? LossCause::Collision : LossCause::TooWeak;
}

void Ieee80211p::deliver(const Frame& frame, const Listener& listener)
{
    const SendRow& packet = frame.packet;
    const auto number = static_cast<std::int32_t>(listener.station);
    Station& station = stations_[number];
    const bool received = listener.cause == LossCause::None;
    if (packet.receiver == everyone) {
        if (!received && listener.cause != LossCause::TooWeak)
            outcomes.losses.push_back({packet.packet, number, listener.cause});
    }
    else if (packet.receiver != number) {
        return;
    }
    else if (frame.isAck) {
        station.acknowledged = received;
        return;
    }
    else {
        Station& sender = stations_[packet.sender];
        Edca::Entry& entry = sender.edca.queueFor(packet.priority).entries.front();
        entry.cause = listener.cause;
        if (received) {
            SendRow ack = packet;  // it has the power of the frame that it answers
            std::swap(ack.sender, ack.receiver);
            schedule(now_ + sifsNs, Kind::Acknowledge, station, ack);
            if (std::exchange(entry.delivered, true))
                return;  // a repeat, because the acknowledgement was lost
        }
    }
    if (received) {
        outcomes.arrivals.push_back({packet.packet, now_, number, toDecibels(listener.milliwatts)});
        if ((station.listening & packet.channel) && !finished_)
            until_ = std::min(until_, now_ + delay_ + 1);
    }
}

void Ieee80211p::endExchange(Station& station)
{
    Edca::Queue& queue = station.edca.queueFor(std::exchange(station.exchange, -1));
    if (station.acknowledged || !station.present || queue.entries.front().attempts >= mostAttempts) {
        giveUp(queue.entries.front(), Refusal::RunEnded);
        station.edca.pop(queue);
    }
    else {
        station.edca.retry(queue);
    }
    contend(station);
}

/// Accounts for a packet that leaves its queue. `reason` holds only if it has never been on air.
void Ieee80211p::giveUp(const Edca::Entry& entry, Refusal reason)
{
    if (entry.attempts == 0)
        outcomes.unsent.push_back({entry.packet.packet, reason});
    else if (!entry.delivered && entry.cause != LossCause::TooWeak)
        outcomes.losses.push_back({entry.packet.packet, entry.packet.receiver, entry.cause});
}

bool Ieee80211p::awaitsAck(Station& station, const Edca::Queue& queue)
{
    return station.exchange >= 0 && &queue == &station.edca.queueFor(station.exchange);
}

void Ieee80211p::dropOld(Station& station, std::int64_t now)
{
    for (Edca::Queue& queue : station.edca.queues())
        while (!queue.entries.empty() && !awaitsAck(station, queue) &&
               now - queue.entries.front().packet.airNs > lifetimeNs) {
            giveUp(queue.entries.front(), Refusal::QueueTimeout);
            queue.entries.pop_front();
            queue.window = queue.leastWindow;
        }
}

void Ieee80211p::withdraw(Station& station, Refusal reason)
{
    station.present = false;
    station.accessAt = never;
    for (Edca::Queue& queue : station.edca.queues()) {
        // A unicast that awaits its acknowledgement stays until endExchange().
        const std::size_t kept = awaitsAck(station, queue);
        for (std::size_t i = kept; i < queue.entries.size(); ++i)
            giveUp(queue.entries[i], reason);
        queue.entries.resize(kept);
    }
}

void Ieee80211p::senseBusy(Station& station)
{
    if (station.framesSensed++ > 0)
        return;
    station.busySince = now_;
    station.edca.pause(now_ + ccaNs);
    if (station.accessAt > now_ + ccaNs)  // one that is due sooner cannot notice in time, and collides
        station.accessAt = never;
}

void Ieee80211p::senseIdle(Station& station)
{
    if (--station.framesSensed > 0)
        return;
    station.busyTotal += now_ - station.busySince;
    station.edca.resume(std::max(now_, station.deferUntil));
    contend(station);
}

}  // namespace ers_bridge
