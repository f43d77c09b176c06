#include <veins/modules/application/ieee80211p/DemoBaseApplLayer.h>

#include <iostream>

/// An application that knows only Veins. It prints what it knows when a beacon arrives.
class MyApp : public veins::DemoBaseApplLayer {
    void onBSM(veins::DemoSafetyMessage* beacon) override
    {
        std::cout << "heard id=" << mobility->getExternalId() << " speed=" << mobility->getSpeed()
                  << " heading=" << mobility->getHeading().getRad() << " road=" << mobility->getRoadId()
                  << " brakes=" << mobility->getSignals().test(veins::VehicleSignal::brakelight)
                  << " traci=" << (traci || traciVehicle || mobility->getManager()) << " curSpeed=" << curSpeed.length()
                  << " x=" << curPosition.x << " senderY=" << beacon->getSenderPos().y << '\n';
        if (par("sendsCommand").boolValue())
            traciVehicle->setSpeed(0);
    }
};

Define_Module(MyApp);
