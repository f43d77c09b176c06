ros2 run ers_bridge toy_publisher &
ros2 launch ers_bridge bridge.launch.py radio:=80211p scenario:=live.yaml results:=live wait_for_data:=true
kill %1
