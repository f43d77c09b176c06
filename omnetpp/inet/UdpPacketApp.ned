package ers_bridge.inet;

import inet.applications.contract.IApp;

//
// Sends each of the bridge's packets as one UDP datagram, and reports each that arrives whole. A packet
// counts as sent once UDP has it, so whatever the stack drops is a loss. It needs the manager's packets = true.
//
simple UdpPacketApp like IApp
{
    parameters:
        @class(UdpPacketApp);
        string interface = default("wlan0");  // has the host's address, and takes its broadcasts
        int port = default(4711);
        string relayAddress = default("");  // if given, every packet goes to this host's ~RelayApp
        string absentAddress = default("10.255.255.254");  // no host has it; a unicast to a vehicle that has left goes there
        double receptionDelay @unit(s) = default(0s);
        @signal[packetSent](type=inet::Packet);
        @signal[packetReceived](type=inet::Packet);
        @statistic[packetSent](source=packetSent; record=count,"sum(packetBytes)");
        @statistic[packetReceived](source=packetReceived; record=count,"sum(packetBytes)");
        @display("i=block/app");
    gates:
        input socketIn;
        output socketOut;
}
