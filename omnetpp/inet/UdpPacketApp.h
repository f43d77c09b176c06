#pragma once

#include <inet/common/TagBase.h>
#include <inet/transportlayer/contract/udp/UdpSocket.h>

#include "../modules/BridgeRadio.h"
#include "../modules/IBridgeMobility.h"

namespace ers_bridge {

/// Marks the bytes of a datagram that stands for one of the bridge's packets.
struct DatagramTag : inet::TagBase {
    PacketTag packet;
    inet::L3Address receiver;  ///< unspecified for a broadcast
    int senderId = 0;  ///< of its application's module
    Pose senderPose;

    DatagramTag* dup() const override { return new DatagramTag(*this); }
};

class WiredUnit;

/// Carries the bridge's packets over UDP. See UdpPacketApp.ned.
class UdpPacketApp : public omnetpp::cSimpleModule, public omnetpp::cListener, public BridgeRadio {
public:
    void transmit(const Packet& packet) override;
    std::optional<double> takeBusySeconds() override;

    const inet::L3Address& getAddress() const { return address_; }

    /// The tag of a datagram, or of a frame that carries a part of one. It is null for any other.
    static inet::Ptr<const DatagramTag> tagOf(const inet::Packet& packet);

    /// For a host that was there from the start: from now on it sends and receives for this unit, or with null for
    /// none.
    void standFor(WiredUnit* unit);

protected:
    int numInitStages() const override { return inet::NUM_INIT_STAGES; }
    void initialize(int stage) override;
    void handleMessage(omnetpp::cMessage* message) override;
    void receiveSignal(omnetpp::cComponent*, omnetpp::simsignal_t, omnetpp::intval_t, omnetpp::cObject*) override;
    void receiveSignal(omnetpp::cComponent*, omnetpp::simsignal_t, omnetpp::cObject*, omnetpp::cObject*) override;

    using cListener::finish;
    using cListener::receiveSignal;
    using cSimpleModule::finish;
    using cSimpleModule::initialize;

    /// Called for each of our own datagrams, which it takes.
    virtual void dispatch(inet::Packet* datagram);

    /// Called for each datagram of the bridge that another host has sent.
    virtual void onDatagram(const inet::Packet& datagram);

    void sendTo(inet::Packet* datagram, const inet::L3Address& address);

private:
    inet::L3Address addressOf(const BridgeRadio* receiver) const;
    void countBusyTime();

    inet::UdpSocket socket_;
    inet::L3Address address_, relay_;
    int port_ = 0, interfaceId_ = -1;
    const IBridgeMobility* mobility_ = nullptr;
    WiredUnit* unit_ = nullptr;
    bool senses_ = false, hearing_ = false, sending_ = false;
    omnetpp::simtime_t receptionDelay_, countedUntil_, busyTime_;
};

/// The module of a fixed unit whose host is part of the network from the start. See WiredUnit.ned.
class WiredUnit : public omnetpp::cSimpleModule, public BridgeRadio {
public:
    void transmit(const Packet& packet) override { app_->transmit(packet); }
    const UdpPacketApp* getApp() const { return app_; }

    using BridgeRadio::reportReception;
    using BridgeRadio::reportUnsent;

protected:
    void initialize() override;
    void finish() override { app_->standFor(nullptr); }

private:
    UdpPacketApp* app_ = nullptr;
};

}  // namespace ers_bridge
