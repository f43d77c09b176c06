package ers_bridge.veins;

import org.car2x.veins.modules.mac.ieee80211p.Mac1609_4;
import org.car2x.veins.modules.nic.INic80211p;
import org.car2x.veins.modules.phy.PhyLayer80211p;

//
// Veins' physical layer, which tells the causes of its losses, and also knows the analogue model
// BridgeChannel. That is the channel of the built-in radios, and needs `ers-bridge run --radio veins`.
//
simple ChannelPhy extends PhyLayer80211p
{
    parameters:
        @class(ChannelPhy);
        collectCollisionStatistics = default(true);
}

//
// Veins' MAC over a ~ChannelPhy.
//
module ChannelNic like INic80211p
{
    parameters:
        string connectionManagerName = default("connectionManager");
    gates:
        input upperLayerIn;
        input upperControlIn;
        input radioIn;
        output upperLayerOut;
        output upperControlOut;
    submodules:
        phy80211p: ChannelPhy;
        mac1609_4: Mac1609_4;
    connections:
        upperLayerIn --> mac1609_4.upperLayerIn;
        upperControlIn --> mac1609_4.upperControlIn;
        mac1609_4.lowerLayerOut --> phy80211p.upperLayerIn;
        mac1609_4.lowerControlOut --> phy80211p.upperControlIn;
        radioIn --> phy80211p.radioIn;
        phy80211p.upperLayerOut --> mac1609_4.lowerLayerIn;
        phy80211p.upperControlOut --> mac1609_4.lowerControlIn;
        mac1609_4.upperLayerOut --> upperLayerOut;
        mac1609_4.upperControlOut --> upperControlOut;
}
