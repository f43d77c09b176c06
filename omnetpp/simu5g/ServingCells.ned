package ers_bridge.simu5g;

//
// Writes down each UE's serving cell whenever it changes.
//
simple ServingCells
{
    parameters:
        @class(ServingCells);
        string file = default("cells.csv");
}
