// The table of signals. A frame's SINR there is its lowest.
#include "signal_rows.h"
#include "wifi/wifi.h"

namespace ers_bridge {

void Wifi::beginSignals(std::int32_t number)
{
    Frame& frame = frames_[number];
    frame.rows.clear();
    for (const Signal& signal : frame.signals) {
        peaks_.begin(signal.station, number, antennas_[signal.station].power);
        if (!frame.isAck && isMeantFor(frame.packet, signal))
            frame.rows.push_back(signalRow(*channel_, frame.packet, signal));
    }
}

/// A unicast's row waits in its queue until it has arrived or been given up.
void Wifi::endSignals(std::int32_t number)
{
    const Frame& frame = frames_[number];
    const SendRow& packet = frame.packet;
    auto next = frame.rows.begin();
    for (const Signal& signal : frame.signals) {
        const std::int64_t interference = peaks_.end(signal.station, number) - unitsOf(signal.milliwatts);
        if (frame.isAck || !isMeantFor(packet, signal))
            continue;
        SignalRow row = *next++;
        row.sinrDb = row.rssiDbm - toDecibels(noiseMw_ + static_cast<float>(interference) / unitsPerMilliwatt);
        if (packet.receiver == everyone)
            outcomes.signals.push_back(row);
        else
            stations_[packet.sender].edca.queueFor(packet.priority).entries.front().signal = row;
    }
}

}  // namespace ers_bridge
