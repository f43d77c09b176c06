#include <inet/networklayer/common/L3AddressResolver.h>
#include <inet/networklayer/configurator/ipv4/HostAutoConfigurator.h>
#include <inet/networklayer/ipv4/IIpv4RoutingTable.h>

using namespace omnetpp;

namespace ers_bridge {

/// See VehicleConfigurator.ned.
class VehicleConfigurator : public inet::HostAutoConfigurator {
protected:
    void initialize(int stage) override;
};

Define_Module(VehicleConfigurator);

void VehicleConfigurator::initialize(int stage)
{
    HostAutoConfigurator::initialize(stage);
    if (stage != inet::INITSTAGE_TRANSPORT_LAYER)  // the static routes are there by then
        return;
    const std::string first = cStringTokenizer(par("interfaces")).asVector().at(0);
    inet::NetworkInterface* interface = interfaceTable->findInterfaceByName(first.c_str());
    inet::IIpv4RoutingTable* routes = inet::L3AddressResolver().getIpv4RoutingTableOf(inet::getContainingNode(this));
    const char* gateway = par("gateway");
    if (interface->isPointToPoint())
        interface->setBroadcast(false);  // HostAutoConfigurator has set it, and ARP would then be asked
    else if (opp_isempty(gateway))
        return;
    if (routes->getDefaultRoute())
        return;
    auto* route = new inet::Ipv4Route();
    route->setSourceType(inet::IRoute::MANUAL);
    route->setInterface(interface);
    if (!opp_isempty(gateway))
        route->setGateway(inet::L3AddressResolver().resolve(gateway).toIpv4());
    routes->addRoute(route);
}

}  // namespace ers_bridge
