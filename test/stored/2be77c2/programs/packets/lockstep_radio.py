from ers_bridge.ros import LockstepRadio

def on_step(time_ns, receptions):           # once a step, with all vehicles' receptions
    radio.send("car0", b"state", channel="cacc")
    ...                                     # publish the poses, stamped time_ns

radio = LockstepRadio(node, on_step)
