package ers_bridge.inet;

import inet.physicallayer.wireless.ieee80211.packetlevel.Ieee80211ScalarRadioMedium;

//
// INET's medium. With a ~ChannelPathLoss, it sends a signal only to the radios that it reaches.
//
module ChannelMedium extends Ieee80211ScalarRadioMedium
{
    parameters:
        @class(ChannelMedium);
}
