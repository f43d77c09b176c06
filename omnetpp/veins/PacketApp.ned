package ers_bridge.veins;

import org.car2x.veins.base.modules.IBaseApplLayer;

//
// Hands the bridge's packets to the car's Nic80211p at their time, for the control channel, and
// reports each reception with its signal strength. It needs the manager's packets = true.
//
simple PacketApp like IBaseApplLayer
{
    parameters:
        @class(PacketApp);
        int headerLength @unit(bit) = default(80bit);  // added to each payload
        int userPriority = default(0);  // 0 to 7; picks the EDCA queue of a packet that has no priority of its own
        int maxPacketSize @unit(B) = default(2304B);  // a larger payload is refused as too_large
        @display("i=block/app");
    gates:
        input lowerLayerIn;
        input lowerControlIn;
        output lowerLayerOut;
        output lowerControlOut;
}
