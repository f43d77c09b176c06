package ers_bridge.simu5g;

import ers_bridge.BridgeManager;
import ers_bridge.Reporter;
import inet.networklayer.configurator.ipv4.Ipv4NetworkConfigurator;
import inet.node.inet.StandardHost;
import simu5g.common.binder.Binder;
import simu5g.common.carrierAggregation.CarrierAggregation;
import simu5g.nodes.NrUe;
import simu5g.nodes.Upf;
import simu5g.nodes.gNodeB;
import simu5g.world.radio.LteChannelControl;

//
// A vehicle in a standalone 5G network. It attaches to the strongest cell, and is handed over as it moves.
//
module Ue extends NrUe
{
    parameters:
        mobility.typename = "ers_bridge.inet.InetMobility";
        *.routingTableModule = default(absPath(".ipv4.routingTable"));
        ipv4.configurator.typename = "ers_bridge.inet.VehicleConfigurator";
        ipv4.configurator.interfaces = "cellular lo0";
        nrServingNodeId = default(1);  // the strongest cell wins, but with none here Simu5G drops all that the UE sends
        cellularNic.rrc.nrHandoverController.dynamicCellAssociation = default(true);
        cellularNic.rrc.nrHandoverController.enableHandover = default(true);
        cellularNic.nrChannelModelType = default("ers_bridge.simu5g.CellChannel");
        numApps = default(1);
        app[0].typename = default("ers_bridge.inet.UdpPacketApp");
        app[0].interface = default("cellular");
        // A slot may end exactly at a step, where an answer would be spread over that step.
        app[0].receptionDelay = default(1ns);
        app[0].relayAddress = default("server");
}

//
// Base stations, each with an X2 link to every other, one UPF, and a server behind it.
//
network Scenario
{
    parameters:
        int numGnbs;
        double serverDelay @unit(s) = default(0s);  // one way, between the UPF and the server
        manager.vehicleModuleType = default("ers_bridge.simu5g.Ue");
        manager.vehicleModuleTypeMap = default({"server": "ers_bridge.inet.Server"});
        server.numApps = default(1);
        server.app[0].typename = default("ers_bridge.simu5g.RelayApp");
        gnb[*].mobility.initFromDisplayString = false;
        gnb[*].cellularNic.mac.typename = default("ers_bridge.simu5g.GnbMac");
        gnb[*].cellularNic.lteChannelModelType = default("ers_bridge.simu5g.CellChannel");
        gnb[*].sctp.nagleEnabled = false;
        gnb[*].sctp.enableHeartbeats = false;
    submodules:
        manager: BridgeManager;
        reporter: Reporter;
        servingCells: ServingCells;
        departures: Departures;
        configurator: Ipv4NetworkConfigurator {
            config = default(xml("<config><interface hosts='**' address='192.168.x.x' netmask='255.255.255.x'/></config>"));
        }
        channelControl: LteChannelControl;
        binder: Binder;
        carrierAggregation: CarrierAggregation;
        server: StandardHost;
        upf: Upf;
        gnb[numGnbs]: gNodeB {
            macNodeId = index + 1;
            numX2Apps = parent.numGnbs - 1;
        }
    connections:
        server.pppg++ <--> { datarate = 10Gbps; delay = parent.serverDelay; } <--> upf.dnPppg;
        for i = 0..numGnbs - 1 {
            upf.pppg++ <--> { datarate = 10Gbps; } <--> gnb[i].ppp;
        }
        for i = 0..numGnbs - 1, for j = i + 1..numGnbs - 1 {
            gnb[i].x2++ <--> { datarate = 10Gbps; } <--> gnb[j].x2++;
        }
}
