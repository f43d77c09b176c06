/**:
  ros__parameters:
    scenario: scenario.yaml
    results: out
    topics: ["/{id}/odom"]
    time_mode: lockstep
    lockstep_nodes: [car, desk]
    wait_for_data: true
    relays:
      - /{id}/state/out -> /{id}/state/in
      - /{id}/command/out -> /{id}/command/in
