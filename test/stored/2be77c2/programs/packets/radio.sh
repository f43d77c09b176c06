ros2 launch ers_bridge bridge.launch.py radio:=80211p results:=out relays:='/{id}/v2x/out -> /{id}/v2x/in'
ros2 launch ers_bridge bridge.launch.py scenario:=study.yaml results:=out time_mode:=lockstep
