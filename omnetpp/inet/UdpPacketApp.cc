#include "UdpPacketApp.h"

#include <inet/common/ModuleAccess.h>
#include <inet/common/Simsignals.h>
#include <inet/common/packet/chunk/ByteCountChunk.h>
#include <inet/common/packet/chunk/SequenceChunk.h>
#include <inet/common/packet/chunk/SliceChunk.h>
#include <inet/linklayer/common/InterfaceTag_m.h>
#include <inet/linklayer/common/UserPriorityTag_m.h>
#include <inet/networklayer/common/L3AddressResolver.h>
#include <inet/networklayer/common/NetworkInterface.h>
#include <inet/physicallayer/wireless/common/contract/packetlevel/IRadio.h>
#include <inet/physicallayer/wireless/common/contract/packetlevel/SignalTag_m.h>

#include "../modules/FindPart.h"

using namespace omnetpp;
using inet::physicallayer::IRadio;

namespace ers_bridge {

Define_Module(UdpPacketApp);
Define_Module(WiredUnit);

namespace {

constexpr std::int64_t largestPayload = 65'535 - 20 - 8;  // less the headers of IPv4 and UDP

inet::Ptr<const DatagramTag> tagIn(const inet::Chunk& chunk)
{
    if (const auto tags = chunk.getAllTags<DatagramTag>(); !tags.empty())
        return tags.front().getTag();
    if (const auto* slice = dynamic_cast<const inet::SliceChunk*>(&chunk))
        return tagIn(*slice->getChunk());
    if (const auto* sequence = dynamic_cast<const inet::SequenceChunk*>(&chunk))
        for (const auto& part : sequence->getChunks())
            if (const auto tag = tagIn(*part))
                return tag;
    return nullptr;
}

}  // namespace

void UdpPacketApp::initialize(int stage)
{
    if (stage != inet::INITSTAGE_APPLICATION_LAYER)
        return;
    cModule* host = inet::getContainingNode(this);
    const char* name = par("interface");
    const inet::NetworkInterface* interface =
        inet::L3AddressResolver().interfaceTableOf(host)->findInterfaceByName(name);
    if (!interface || interface->getIpv4Address().isUnspecified())
        throw cRuntimeError("The host has no interface %s with an IPv4 address. Set this application's `interface`, "
                            "and the host's ipv4.configurator.typename = \"ers_bridge.inet.VehicleConfigurator\"",
                            name);
    address_ = interface->getIpv4Address();
    interfaceId_ = interface->getInterfaceId();
    if (!opp_isempty(par("relayAddress").stringValue()))
        relay_ = inet::L3AddressResolver().resolve(par("relayAddress"));
    mobility_ = findPart<IBridgeMobility>(host, "IBridgeMobility");
    port_ = par("port");
    receptionDelay_ = par("receptionDelay");
    socket_.setOutputGate(gate("socketOut"));
    socket_.bind(port_);
    socket_.setBroadcast(true);
    if (cModule* radio = interface->getSubmodule("radio")) {
        senses_ = true;
        countedUntil_ = simTime();
        radio->subscribe(IRadio::receptionStateChangedSignal, this);
        radio->subscribe(IRadio::transmissionStateChangedSignal, this);
        if (getSystemModule()->getSubmodule("lossCauses"))
            radio->getParentModule()->subscribe(inet::packetDroppedSignal, this);
    }
}

void UdpPacketApp::standFor(WiredUnit* unit)
{
    if (unit && unit_)
        throw cRuntimeError("Two vehicles are to be %s. Only one may have its type", getFullPath().c_str());
    unit_ = unit;
    mobility_ = unit ? findPart<IBridgeMobility>(unit->getParentModule(), "IBridgeMobility") : nullptr;
}

void UdpPacketApp::transmit(const Packet& packet)
{
    Enter_Method_Silent();
    if (packet.size > largestPayload) {
        if (unit_)
            unit_->reportUnsent(packet.tag, UnsentReason::TooLarge);
        else
            reportUnsent(packet.tag, UnsentReason::TooLarge);
        return;
    }
    // INET has no empty chunks.
    const auto payload = inet::makeShared<inet::ByteCountChunk>(inet::B(std::max<std::int64_t>(1, packet.size)));
    const auto tag = payload->addTag<DatagramTag>();
    tag->packet = packet.tag;
    if (!packet.broadcast)
        tag->receiver = addressOf(packet.receiver);
    tag->senderId = getId();
    tag->senderPose = mobility_->getPose();
    auto* datagram = new inet::Packet("bridge packet", payload);
    if (packet.priority && senses_)
        datagram->addTag<inet::UserPriorityReq>()->setUserPriority(*packet.priority);
    if (packet.powerDbm && senses_)
        datagram->addTag<inet::SignalPowerReq>()->setPower(inet::mW(inet::math::dBmW2mW(*packet.powerDbm)));
    emit(inet::packetSentSignal, datagram);
    dispatch(datagram);
}

inet::L3Address UdpPacketApp::addressOf(const BridgeRadio* receiver) const
{
    const auto* unit = dynamic_cast<const WiredUnit*>(receiver);
    if (const auto* app = unit ? unit->getApp() : dynamic_cast<const UdpPacketApp*>(receiver))
        return app->address_;
    return inet::Ipv4Address(par("absentAddress").stringValue());
}

void UdpPacketApp::dispatch(inet::Packet* datagram)
{
    inet::L3Address next = relay_.isUnspecified() ? tagOf(*datagram)->receiver : relay_;
    if (next.isUnspecified()) {
        datagram->addTag<inet::InterfaceReq>()->setInterfaceId(interfaceId_);
        next = inet::Ipv4Address::ALLONES_ADDRESS;
    }
    sendTo(datagram, next);
}

void UdpPacketApp::sendTo(inet::Packet* datagram, const inet::L3Address& address)
{
    socket_.sendTo(datagram, address, port_);
}

inet::Ptr<const DatagramTag> UdpPacketApp::tagOf(const inet::Packet& packet)
{
    return tagIn(*packet.peekData());
}

/// The socket also brings ICMP errors, and an access point sends a broadcast back to its sender too.
void UdpPacketApp::handleMessage(cMessage* message)
{
    if (receptionDelay_ > 0 && !message->isSelfMessage()) {
        scheduleAfter(receptionDelay_, message);
        return;
    }
    const std::unique_ptr<cMessage> owned(message);
    if (message->getKind() != inet::UDP_I_DATA)
        return;
    const auto& datagram = *check_and_cast<inet::Packet*>(message);
    if (const auto tag = tagOf(datagram); tag && tag->senderId != getId())
        onDatagram(datagram);
}

void UdpPacketApp::onDatagram(const inet::Packet& datagram)
{
    if (!mobility_)  // a wired host that stands for no unit
        return;
    emit(inet::packetReceivedSignal, &datagram);
    std::optional<double> rssiDbm;
    if (const auto power = datagram.findTag<inet::SignalPowerInd>(); power && senses_)
        rssiDbm = inet::math::mW2dBmW(inet::mW(power->getPower()).get());
    if (unit_)
        unit_->reportReception(tagOf(datagram)->packet, rssiDbm);
    else
        reportReception(tagOf(datagram)->packet, rssiDbm);
}

void UdpPacketApp::receiveSignal(cComponent*, simsignal_t signal, intval_t state, cObject*)
{
    countBusyTime();
    if (signal == IRadio::receptionStateChangedSignal)
        hearing_ = state == IRadio::RECEPTION_STATE_BUSY || state == IRadio::RECEPTION_STATE_RECEIVING;
    else
        sending_ = state == IRadio::TRANSMISSION_STATE_TRANSMITTING;
}

/// A queue is full because its host is still sending the packets before.
void UdpPacketApp::receiveSignal(cComponent*, simsignal_t, cObject* dropped, cObject* details)
{
    const auto* packet = dynamic_cast<inet::Packet*>(dropped);
    const auto* drop = dynamic_cast<inet::PacketDropDetails*>(details);
    if (packet && drop && drop->getReason() == inet::QUEUE_OVERFLOW)
        if (const auto tag = tagOf(*packet))
            reportLossToAll(tag->packet, LossCause::Sending);
}

void UdpPacketApp::countBusyTime()
{
    if (hearing_ || sending_)
        busyTime_ += simTime() - countedUntil_;
    countedUntil_ = simTime();
}

std::optional<double> UdpPacketApp::takeBusySeconds()
{
    countBusyTime();
    return senses_ ? std::optional(std::exchange(busyTime_, SIMTIME_ZERO).dbl()) : std::nullopt;
}

void WiredUnit::initialize()
{
    app_ = inet::getModuleFromPar<UdpPacketApp>(par("appModule"), this);
    app_->standFor(this);
}

}  // namespace ers_bridge
