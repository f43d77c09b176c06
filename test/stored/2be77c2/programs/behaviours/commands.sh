ers-bridge run drive.mcap --behaviour warnings_app:BrakeLight -o out
PYTHONPATH="$PWD:$PYTHONPATH" ros2 launch ers_bridge bridge.launch.py behaviours:=warnings_app:BrakeLight
