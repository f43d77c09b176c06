package ers_bridge.simu5g;

import ers_bridge.inet.UdpPacketApp;

//
// The server's application. It also passes on the vehicles' packets: a unicast to its receiver, and a
// broadcast to each vehicle that is now within range of where the sender was. Packets from UE to UE
// would make Simu5G switch to its sidelink after a handover.
//
simple RelayApp extends UdpPacketApp
{
    parameters:
        @class(RelayApp);
        interface = default("ppp0");
        double range @unit(m) = default(500m);
}
