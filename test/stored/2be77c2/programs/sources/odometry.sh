ros2 launch ers_bridge bridge.launch.py topics:='/{id}/odom'
ers-bridge replay my_bag --topic '/{id}/odom'
