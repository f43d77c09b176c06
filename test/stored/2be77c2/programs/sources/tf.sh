ros2 launch ers_bridge bridge.launch.py topics:=/tf
ers-bridge replay my_bag --child-frame 'car_{id}'
ers-bridge replay my_bag --topic '/{id}/tf'      # a tree in each robot's namespace
