ros2 launch ers_bridge bridge.launch.py relays:='/{id}/v2x/out -> /{id}/v2x/in'
