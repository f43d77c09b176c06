package ers_bridge.veins;

import org.car2x.veins.modules.mobility.traci.TraCIMobility;

//
// The mobility of a Veins car that the bridge moves. Applications see a TraCIMobility whose command
// interfaces are null. Where the network has a VehicleObstacleControl, the car becomes an obstacle.
//
simple VeinsMobility extends TraCIMobility
{
    parameters:
        @class(VeinsMobility);
        x = default(0);  // not used: the bridge places the car
        y = default(0);
        z = default(0);
        bool positionIsFrontBumper = default(false);  // as in SUMO's traces; otherwise an obstacle is centred on its position
        double defaultLength @unit(m) = default(4.5m);  // as an obstacle, where the publisher gives no size
        double defaultWidth @unit(m) = default(1.8m);
        double defaultHeight @unit(m) = default(1.5m);
}
