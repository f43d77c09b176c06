ros2 launch ers_bridge bridge.launch.py time_mode:=follow topics:='[/cars, /buses]'
ros2 launch ers_bridge bridge.launch.py params_file:=bridge.yaml
ros2 run ers_bridge bridge_node --ros-args -p port:=7000
