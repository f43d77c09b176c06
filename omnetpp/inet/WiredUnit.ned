package ers_bridge.inet;

import ers_bridge.BridgeMobility;

//
// Sends and receives through the ~UdpPacketApp of another host.
//
simple WiredUnit
{
    parameters:
        @class(WiredUnit);
        string appModule = default("<root>.server.app[0]");
}

//
// The module of a fixed unit whose host has cables, and so must be in the network from the start.
//
module Server
{
    parameters:
        @display("i=device/server");
    submodules:
        mobility: BridgeMobility;
        unit: WiredUnit;
}
