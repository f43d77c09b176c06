ros2 launch ers_bridge bridge.launch.py topics:='/{id}/fix' origin:=48.137,11.576,520
