package ers_bridge.simu5g;

@namespace(ers_bridge);
