import ers_bridge.BridgeManager;
import inet.networklayer.configurator.ipv4.Ipv4NetworkConfigurator;
import inet.node.ethernet.Eth100M;
import inet.node.inet.AdhocHost;
import inet.node.inet.StandardHost;
import inet.physicallayer.wireless.ieee80211.packetlevel.Ieee80211ScalarRadioMedium;

//
// An ordinary INET network, and the manager that adds the bridge's vehicles to it.
//
network Depot
{
    submodules:
        manager: BridgeManager;
        configurator: Ipv4NetworkConfigurator;
        radioMedium: Ieee80211ScalarRadioMedium;
        router: AdhocHost;
        server: StandardHost;
    connections:
        router.ethg++ <--> Eth100M <--> server.ethg++;
}
