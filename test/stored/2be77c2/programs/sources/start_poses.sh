ros2 launch ers_bridge bridge.launch.py topics:='/{id}/odom' start_poses:="['a=0,0,0', 'b=10,5,1.57']"
ers-bridge replay my_bag --topic '/{id}/odom' --start-pose a=0,0,0 --start-pose b=10,5,1.57
