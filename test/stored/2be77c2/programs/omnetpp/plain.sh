"$PREFIX/lib/ers_bridge/run_omnetpp" -u Cmdenv -c RealTime \
    -f "$PREFIX/share/ers_bridge/omnetpp/examples/plain/omnetpp.ini" --sim-time-limit=10s
