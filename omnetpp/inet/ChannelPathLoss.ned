package ers_bridge.inet;

import inet.physicallayer.wireless.common.contract.packetlevel.IPathLoss;

//
// The built-in radio's path loss, shadowing and fading, with the parameters of Veins' ~ChannelPhy.
// `ers-bridge run --radio inet` sets them.
//
module ChannelPathLoss like IPathLoss
{
    parameters:
        @class(ChannelPathLoss);
        double nearIntercept;
        double nearSlope;
        double farIntercept;
        double farSlope;
        double leastIntercept;
        double leastSlope;
        double breakpoint;
        double nearest;
        double shadowing;
        double nakagami;
}
