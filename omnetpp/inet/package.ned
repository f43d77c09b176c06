package ers_bridge.inet;

@namespace(ers_bridge);
