package ers_bridge.inet;

import inet.physicallayer.wireless.common.contract.packetlevel.IPathLoss;

//
// The channel of the built-in radios. It needs `ers-bridge run --radio inet`.
//
module ChannelPathLoss like IPathLoss
{
    parameters:
        @class(ChannelPathLoss);
}
