sources:
  - {path: traffic.xml.gz, starts_at_s: 0}
  - {path: drive, start_pose: ["300,398.4,0"], starts_at_s: 0}   # where in the town it starts
always_equipped: [ego]
behaviours:
  beacon: {}
  table: {use: "ers_bridge.vehicles:NeighbourTable", ids: [ego]}
  count: {use: "neighbours:CountNeighbours", ids: [ego]}
measure: {after_s: 1, max_m: 500}
sweep:
  equipped: [0.25, 0.5, 1]
  radio.power_dbm: [10, 23]
  seed: [1, 2, 3]
