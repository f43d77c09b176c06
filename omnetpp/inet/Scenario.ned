package ers_bridge.inet;

import ers_bridge.BridgeManager;
import ers_bridge.Reporter;
import inet.node.ethernet.EthernetSwitch;
import inet.node.inet.StandardHost;
import inet.node.wireless.AccessPoint;

//
// The bridge's vehicles as INET hosts with one Wi-Fi interface. Each carries the bridge's packets in app[0].
//
network Scenario
{
    parameters:
        bool tellsLosses = default(false);  // see ~LossCauses
        manager.vehicleModuleType = default("inet.node.inet.AdhocHost");
        node[*].mobility.typename = default("ers_bridge.inet.InetMobility");
        node[*].ipv4.configurator.typename = default("ers_bridge.inet.VehicleConfigurator");
        node[*].numApps = default(1);
        node[*].app[0].typename = default("ers_bridge.inet.UdpPacketApp");
        // The default keeps a place for each host that has left, as long as an older one stays.
        radioMedium.communicationCache.typename = default("MapCommunicationCache");
    submodules:
        manager: BridgeManager;
        reporter: Reporter;
        radioMedium: ChannelMedium;
        lossCauses: LossCauses if tellsLosses;
}

//
// The vehicles roam between access points, which are wired to one switch, as is a server.
//
network AccessPoints extends Scenario
{
    parameters:
        int numAccessPoints;
        double serverDelay @unit(s) = default(0s);  // one way, between the switch and the server
        manager.vehicleModuleType = default("inet.node.inet.WirelessHost");
        manager.vehicleModuleTypeMap = default({"server": "ers_bridge.inet.Server"});
        ap[*].mobility.initFromDisplayString = false;
        switch.ieee8021r.typename = default("");  // so that INET needs no such feature
        server.ipv4.configurator.typename = default("ers_bridge.inet.VehicleConfigurator");
        server.ipv4.configurator.interfaces = default("eth0 lo0");
        server.numApps = default(1);
        server.app[0].typename = default("ers_bridge.inet.UdpPacketApp");
        server.app[0].interface = default("eth0");
    submodules:
        roaming: Roaming;
        ap[numAccessPoints]: AccessPoint;
        switch: EthernetSwitch;
        server: StandardHost;
    connections:
        server.ethg++ <--> { datarate = 1Gbps; delay = parent.serverDelay; } <--> switch.ethg++;
        for i = 0..numAccessPoints - 1 {
            ap[i].ethg++ <--> { datarate = 1Gbps; } <--> switch.ethg++;
        }
}
