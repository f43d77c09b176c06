ros2 launch ers_bridge bridge.launch.py topics:=/carla/objects
ros2 launch ers_bridge bridge.launch.py \
  topics:='[/localization/kinematic_state, /perception/object_recognition/tracking/objects]'
