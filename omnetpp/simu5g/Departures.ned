package ers_bridge.simu5g;

//
// Ends a UE's bearers before it leaves. Simu5G would delete their modules while OMNeT++ goes through
// them to finish them, which is an error.
//
simple Departures
{
    parameters:
        @class(Departures);
}
