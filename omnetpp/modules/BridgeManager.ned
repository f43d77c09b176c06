package ers_bridge;

//
// Follows a bridge: asks it for one step after another, and creates, moves and deletes a module for
// each vehicle, in a submodule vector beside itself. The timestep is the bridge's.
//
// A vehicle module needs one submodule that implements IBridgeMobility, such as ~BridgeMobility.
// If it declares the string parameters vehicleId or vehicleType, they are filled in.
//
simple BridgeManager
{
    parameters:
        string bridgeHost = default("127.0.0.1");
        int bridgePort = default(6666);
        int connectRetries = default(60);  // further attempts after the first
        double connectRetryInterval @unit(s) = default(0.5s);  // wall time
        double responseTimeout @unit(s) = default(30s);  // wall time of silence; a bridge that waits for its sources is not silent
        bool reconnect = default(false);  // whether to connect anew, rather than stop, when the bridge is lost
        string tokenFile = default("");  // holds the bridge's token; if empty, ERS_BRIDGE_TOKEN does
        bool packed = default(true);  // take the poses in binary, not as JSON
        bool packets = default(false);  // carry the bridge's packets over the vehicles' radios
        bool exact = default(true);  // with packets: take turns with the bridge wherever that is possible, so that no step delays a packet
        double stackDelay @unit(s) = default(1ms);  // with exact: from a packet's making until its radio has it
        double edgeSpread @unit(s) = default(-1s);  // with exact: spreads packets made exactly at a step; negative for the timestep
        double drainTime @unit(s) = default(0.1s);  // with exact: how long the radios may go on after the source's end
        double startTime @unit(s) = default(0s);  // of the first step

        string vehicleModuleType = default("ers_bridge.Vehicle");
        object vehicleModuleTypeMap = default({});  // exceptions by vehicle type: {"bus": "my.Bus"}
        string vehicleModuleName = default("node");  // the submodule vector

        double originX @unit(m) = default(0m);  // the ROS point that becomes OMNeT++'s (0, 0, 0)
        double originY @unit(m) = default(0m);
        double originZ @unit(m) = default(0m);
        bool flipY = default(true);  // OMNeT++'s y points down, so this keeps north up; it negates yaw too
        bool useZ = default(true);  // if false, z is 0

        string poseTraceFile = default("");  // CSV of each module's pose in each step; none if empty

        @signal[bridgeVehicleAdded](type=omnetpp::cModule);
        @signal[bridgeVehicleRemoved](type=omnetpp::cModule);
        @signal[bridgeStep](type=long);
        @signal[bridgeSnapshotAge](type=double);
        @signal[bridgeLag](type=double);
        @signal[bridgeReconnect](type=long);
        @statistic[vehicles](source=bridgeStep; title="vehicle modules"; record=max,mean,vector; interpolationmode=sample-hold);
        @statistic[snapshotAge](source=bridgeSnapshotAge; title="age of the step's snapshot"; unit=s; record=max,mean,vector);
        @statistic[lag](source=bridgeLag; title="lag behind the ROS clock"; unit=s; record=max,vector);
        @statistic[reconnect](source=bridgeReconnect; title="reconnections so far"; record=vector; interpolationmode=none);
        @display("i=block/network2");
}
