ros2 launch ers_bridge bridge.launch.py time_mode:=follow record:=run    # then run OMNeT++
ers-bridge replay run                                                    # then run it again
ers-bridge verify run                                                    # needs no simulator
