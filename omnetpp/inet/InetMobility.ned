package ers_bridge.inet;

import inet.mobility.base.MobilityBase;

//
// The mobility of an INET host that ~BridgeManager moves. The host stays at each pose until the next step.
//
simple InetMobility extends MobilityBase
{
    parameters:
        @class(InetMobility);
        updateDisplayString = default(false);  // the manager does that
}
