// A frame on air: who senses it, what interferes with it, and who receives it.
#include "wifi/wifi.h"

namespace ers_bridge {

void Wifi::startFrame(Station& sender, const SendRow& packet, bool isAck)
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
    frame.durationNs = isAck ? ackNs_ : dataNs(packet);
    events_.push({now_ + frame.durationNs, Kind::FrameEnd, sender.key, number, {}});

    stopReceiving(sender, LossCause::Sending);
    sender.sending = true;
    sender.accessAt = never;
    sender.edca.pause(now_);
    senseBusy(sender);

    channel_->spread(sender.place, static_cast<float>(packet.powerDbm), frame.key, frame.signals);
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
    const std::size_t crossed = changePowers(frame, true);
    for (std::size_t i = 0; i < count; ++i) {
        const auto [receiver, milliwatts] = sensed_[i];
        Station& station = stations_[receiver];
        frame.listeners.push_back({receiver, milliwatts, startReceiving(station, number, milliwatts)});
        if (!parameters_.sensesEnergy)
            senseBusy(station);
    }
    for (std::size_t i = 0; i < crossed; ++i)
        senseBusy(stations_[crossed_[i]]);
    frame.isLogged = wantsSignals;
    if (frame.isLogged)
        beginSignals(number);
}

/// Whether a frame that has just begun takes the receiver from the one that it has locked onto.
inline bool Wifi::captures(const Station& station, float milliwatts) const
{
    const auto others = static_cast<float>(antennas_[station.number].power - unitsOf(milliwatts));
    return now_ - station.receivingSince <= settings_.captureNs &&
           milliwatts >= captureRatio_ * (noiseMw_ + others / unitsPerMilliwatt);
}

/// A station receives the first frame that it senses. Of those that begin together, it takes the strongest.
inline LossCause Wifi::startReceiving(Station& station, std::int32_t frame, float milliwatts)
{
    if (station.sending)
        return LossCause::Sending;
    if (station.receiving < 0 || captures(station, milliwatts))
        station.receivingSince = now_;
    else if (now_ - station.receivingSince > parameters_.ccaNs)
        return LossCause::BusyReceiving;
    else if (milliwatts <= frames_[station.receiving].listeners[station.listener].milliwatts)
        return LossCause::Collision;
    stopReceiving(station, LossCause::Collision);
    station.receiving = frame;
    station.listener = static_cast<std::int32_t>(frames_[frame].listeners.size());
    const bool isAck = frames_[frame].isAck;
    const auto rate = static_cast<float>(isAck ? ackRateMbps_ : settings_.rateMbps);
    const float signal = parameters_.frameErrors ? milliwatts * parameters_.bandwidthMhz / rate : milliwatts;
    Antenna& antenna = antennas_[station.number];
    antenna = {
        antenna.power, unitsOf(milliwatts), now_, now_ + headerNs_, isAck ? &ackErrors_ : &dataErrors_, signal, 0, 0};
    return LossCause::None;
}

inline void Wifi::stopReceiving(Station& station, LossCause cause)
{
    if (station.receiving >= 0)
        frames_[std::exchange(station.receiving, -1)].listeners[station.listener].cause = cause;
    antennas_[station.number].errors = nullptr;
}

/// A signal begins or ends. That closes a part of the frame that is being received, in which the SINR was constant.
inline void Wifi::changePower(Antenna& antenna, std::int64_t change)
{
    if (antenna.errors) {
        const float interference = static_cast<float>(antenna.power - antenna.wanted) * (1 / unitsPerMilliwatt);
        const float sinr = antenna.signal / (noiseMw_ + interference);
        const std::int64_t border = std::clamp(antenna.dataFrom, antenna.since, now_);
        antenna.headerRisk += headerErrors_.risk(sinr) * static_cast<float>(border - antenna.since);
        antenna.dataRisk += antenna.errors->risk(sinr) * static_cast<float>(now_ - border);
        antenna.since = now_;
    }
    antenna.power += change;
}

/// Puts the stations whose sum of signals crosses the sensing threshold into `crossed_`, and returns their count.
inline std::size_t Wifi::changePowers(const Frame& frame, bool begins)
{
    const std::int64_t threshold = unitsOf(sensingMw_);
    crossed_.resize(std::max(crossed_.size(), frame.signals.size()));
    std::size_t count = 0;
    for (const Signal& signal : frame.signals) {
        Antenna& antenna = antennas_[signal.station];
        const bool wasBusy = antenna.power >= threshold;
        changePower(antenna, begins ? unitsOf(signal.milliwatts) : -unitsOf(signal.milliwatts));
        crossed_[count] = signal.station;
        count += wasBusy != (antenna.power >= threshold);
    }
    return parameters_.sensesEnergy ? count : 0;
}

void Wifi::endFrame(std::int32_t number)
{
    Frame& frame = frames_[number];
    if (frame.isLogged)
        endSignals(number);
    const std::size_t crossed = changePowers(frame, false);
    for (Listener& listener : frame.listeners) {
        Station& station = stations_[listener.station];
        if (listener.cause == LossCause::None) {
            stopReceiving(station, decode(frame, listener));
            // Leave time for an acknowledgement: by the EIFS after a damaged frame, by the NAV after a unicast.
            if (listener.cause != LossCause::None)
                station.deferUntil = std::max(station.deferUntil, now_ + parameters_.sifsNs + slowestAckNs_);
            else if (!frame.isAck && frame.packet.receiver != everyone)
                station.deferUntil = std::max(station.deferUntil, now_ + parameters_.sifsNs + ackNs_);
        }
        deliver(frame, listener);
        if (!parameters_.sensesEnergy)
            senseIdle(station);
    }
    for (std::size_t i = 0; i < crossed; ++i)
        senseIdle(stations_[crossed_[i]]);
    Station& sender = stations_[frame.packet.sender];
    sender.sending = false;
    senseIdle(sender);
    freeFrames_.push_back(number);
}

/// The cause is a collision if the frame would have arrived with no interference.
inline LossCause Wifi::decode(const Frame& frame, const Listener& listener) const
{
    const Antenna& antenna = antennas_[listener.station];
    const float bearable = -logarithm2(RandomStream(frame.key ^ stations_[listener.station].key).uniform());
    // The SIGNAL field stands for the whole preamble. A curve of frame errors takes the frame as one bit of data.
    const std::int32_t bytes = frame.isAck ? parameters_.ackBytes : frame.packet.size + parameters_.headerBytes;
    const float headerBits = parameters_.frameErrors ? 0 : signalFieldBits;
    const float dataBits = parameters_.frameErrors ? 1 : static_cast<float>(dataFieldBits(bytes));
    const float risk = headerBits * antenna.headerRisk / static_cast<float>(parameters_.preambleNs) +
                       dataBits * antenna.dataRisk / static_cast<float>(frame.durationNs - headerNs_);
    if (risk <= bearable)
        return LossCause::None;
    const float snr = antenna.signal / noiseMw_;
    const float riskAlone = headerBits * headerErrors_.risk(snr) + dataBits * antenna.errors->risk(snr);
    return riskAlone <= bearable ? LossCause::Collision : LossCause::TooWeak;
}

inline void Wifi::deliver(const Frame& frame, const Listener& listener)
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
            schedule(now_ + parameters_.sifsNs, Kind::Acknowledge, station, ack);
            if (std::exchange(entry.delivered, true))
                return;  // a repeat, because the acknowledgement was lost
            if (entry.signal)
                outcomes.signals.push_back(*entry.signal);
        }
    }
    if (received) {
        outcomes.arrivals.push_back({packet.packet, now_, number, toDecibels(listener.milliwatts)});
        if ((station.listening & packet.topic) && !finished_)
            until_ = std::min(until_, now_ + delay_ + 1);
    }
}

inline void Wifi::senseBusy(Station& station)
{
    if (station.busyCount++ > 0)
        return;
    station.busySince = now_;
    station.edca.pause(now_ + parameters_.ccaNs);
    if (station.accessAt > now_ + parameters_.ccaNs)  // one that is due sooner cannot notice in time, and collides
        station.accessAt = never;
}

inline void Wifi::senseIdle(Station& station)
{
    if (--station.busyCount > 0)
        return;
    station.busyTotal += now_ - station.busySince;
    station.edca.resume(std::max(now_, station.deferUntil));
    contend(station);
}

}  // namespace ers_bridge
