package ers_bridge.inet;

//
// Does what a distribution system does when a station moves to another access point, and INET leaves
// out: the old one forgets the station, and the switch learns its new port from a gratuitous ARP.
// Without that, frames for the station go to its old access point for good.
//
simple Roaming
{
    parameters:
        @class(Roaming);
        string file = default("cells.csv");  // gets a row for each change
}
