ros2 run ers_bridge toy_publisher --ros-args -p time_mode:=lockstep &
ros2 launch ers_bridge bridge.launch.py time_mode:=lockstep
