#include "Exchange.h"

#include <utility>

namespace ers_bridge {

void BridgeRadio::reportOnAir(const PacketTag& tag)
{
    if (mailbox_)
        mailbox_->onAir(tag);
}

void BridgeRadio::reportReception(const PacketTag& tag, std::optional<double> rssiDbm)
{
    if (mailbox_)
        mailbox_->received(tag, vehicleId_, station_, rssiDbm);
}

void BridgeRadio::reportLoss(const PacketTag& tag, LossCause cause)
{
    if (mailbox_)
        mailbox_->lost(tag, station_, cause);
}

void BridgeRadio::reportLossToAll(const PacketTag& tag, LossCause cause)
{
    if (mailbox_)
        mailbox_->lost(tag, everyone, cause);
}

void BridgeRadio::reportUnsent(const PacketTag& tag, UnsentReason reason)
{
    if (mailbox_)
        mailbox_->unsent(tag, reason);
}

void Exchange::connect(BridgeRadio& radio, const std::string& id, int station, std::shared_ptr<RadioMailbox> mailbox)
{
    radio.vehicleId_ = id;
    radio.station_ = station;
    radio.mailbox_ = std::move(mailbox);
}

void Exchange::disconnect(BridgeRadio& radio, UnsentReason reason)
{
    for (const PacketTag& tag : radio.takeQueued())
        radio.reportUnsent(tag, reason);
    radio.mailbox_.reset();
}

}  // namespace ers_bridge
