import org.car2x.veins.base.modules.IBaseApplLayer;
import org.car2x.veins.base.connectionManager.ConnectionManager;
import org.car2x.veins.base.modules.BaseWorldUtility;
import org.car2x.veins.modules.mobility.traci.TraCIScenarioManager;
import org.car2x.veins.modules.obstacle.ObstacleControl;
import org.car2x.veins.nodes.Car;

simple NativeApp like IBaseApplLayer
{
    parameters:
        int headerLength @unit(bit) = 0bit;
        double warnAt @unit(s) = 5.05s;
    gates:
        input lowerLayerIn;
        input lowerControlIn;
        output lowerLayerOut;
        output lowerControlOut;
}

network Native
{
    submodules:
        manager: TraCIScenarioManager;
        world: BaseWorldUtility;
        connectionManager: ConnectionManager;
        obstacles: ObstacleControl;
        node[0]: Car;
    connections allowunconnected:
}
