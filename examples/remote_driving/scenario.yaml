duration_s: 20
timestep: 0.02
behaviours: {}
fixed:
  - {id: west, type: gnb, x: 0, y: 60, z: 25}
  - {id: east, type: gnb, x: 400, y: 60, z: 25}
  - {id: desk, type: server, x: 200, y: 0}
radio:
  model: simu5g
  range_m: 5000       # a relay broadcasts, and the desk must reach the car everywhere
  edge_spread_s: 0
