# ros2 launch ers_bridge bridge.launch.py params_file:=bridge.yaml
# A sample of the usual parameters, at their defaults. docs/reference/parameters.md lists them all.
bridge_node:
  ros__parameters:
    topics: ["/vehicle_poses"]
    port: 6666
    time_mode: "latest"     # latest, follow or lockstep
    use_sim_time: false
    wait_for_data: false
    behaviours: [""]        # such as "ers_bridge.vehicles:AwarenessBeacon"; ROS cannot read []
    record: ""
