ros2 launch ers_bridge replay.launch.py bag:=my_drive rate:=0.5 loop:=true
