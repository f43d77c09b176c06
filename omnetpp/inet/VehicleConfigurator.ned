package ers_bridge.inet;

import inet.networklayer.configurator.ipv4.HostAutoConfigurator;

//
// Gives a host that appears in mid-run an address, which INET's Ipv4NetworkConfigurator cannot. The
// address is addressBase plus the host's module id, so no two hosts ever have the same one.
//
simple VehicleConfigurator extends HostAutoConfigurator
{
    parameters:
        @class(VehicleConfigurator);
        interfaces = default("wlan0 lo0");
        string gateway = default("");  // the default route over the first interface, such as "router%eth0"; a cellular one needs none
}
