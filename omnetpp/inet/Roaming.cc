#include <inet/common/ModuleAccess.h>
#include <inet/common/Simsignals.h>
#include <inet/linklayer/ieee80211/mib/Ieee80211Mib.h>
#include <inet/networklayer/arp/ipv4/Arp.h>
#include <inet/networklayer/common/NetworkInterface.h>

#include "../modules/CellLog.h"
#include "../modules/FindPart.h"

using namespace omnetpp;
using inet::ieee80211::Ieee80211Mib;

namespace ers_bridge {

/// See Roaming.ned.
class Roaming : public CellLog {
protected:
    void initialize() override;
    void receiveSignal(cComponent* source, simsignal_t signal, cObject*, cObject*) override;

    using CellLog::initialize;
    using CellLog::receiveSignal;

private:
    std::vector<Ieee80211Mib*> accessPoints_;
};

Define_Module(Roaming);

void Roaming::initialize()
{
    CellLog::initialize();
    cModule* network = getParentModule();
    for (int index = 0; index < network->getSubmoduleVectorSize("ap"); ++index)
        accessPoints_.push_back(findPart<Ieee80211Mib>(network->getSubmodule("ap", index), "Ieee80211Mib"));
    network->subscribe(inet::l2AssociatedSignal, this);
    network->subscribe(inet::l2BeaconLostSignal, this);
}

void Roaming::receiveSignal(cComponent* source, simsignal_t signal, cObject*, cObject*)
{
    inet::NetworkInterface* interface = inet::getContainingNicModule(check_and_cast<cModule*>(source));
    cModule* host = inet::getContainingNode(interface);
    if (signal == inet::l2BeaconLostSignal) {
        note(host, -1);
        return;
    }
    const Ieee80211Mib* station = findPart<Ieee80211Mib>(interface, "Ieee80211Mib");
    for (std::size_t index = 0; index < accessPoints_.size(); ++index) {
        if (accessPoints_[index]->address == station->bssData.bssid)
            note(host, index);
        else
            accessPoints_[index]->bssAccessPointData.stations.erase(station->address);
    }
    if (auto* arp = findPart<inet::Arp>(host, "Arp"))
        arp->sendArpGratuitous(interface, station->address, interface->getIpv4Address());
}

}  // namespace ers_bridge
