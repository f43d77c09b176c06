package ers_bridge.inet;

//
// Tells each vehicle's ~UdpPacketApp why it has missed a frame of one of the bridge's packets.
// The causes are those of a single hop, so it is for networks that forward nothing.
//
simple LossCauses
{
    parameters:
        @class(LossCauses);
        string radioMediumModule = default("^.radioMedium");
}
