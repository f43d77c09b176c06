simple MyApp extends org.car2x.veins.modules.application.ieee80211p.DemoBaseApplLayer
{
    @class(::MyApp);
    bool sendsCommand = default(false);
    beaconInterval = 0.1s;
}
