// What the radios share in filling the table of signals.
#pragma once

#include "channel/channel.h"
#include "maths.h"
#include "rows.h"

namespace ers_bridge {

/// A signal that buildings have brought below the floor has no power, and counts as not computed.
inline bool isMeantFor(const SendRow& packet, const Signal& signal)
{
    const bool addressed = packet.receiver == everyone || packet.receiver == static_cast<std::int32_t>(signal.station);
    return addressed && signal.milliwatts > 0;
}

/// Call it when the frame begins, while both stations are there. The SINR is left to the radio.
inline SignalRow signalRow(Channel& channel, const SendRow& packet, const Signal& signal)
{
    const auto station = static_cast<std::int32_t>(signal.station);
    const bool isClear = channel.stateOf(packet.sender, station) == LinkState::Clear;
    return {packet.packet, station, toDecibels(std::max(signal.milliwatts, 1e-30f)), 0, isClear};
}

}  // namespace ers_bridge
