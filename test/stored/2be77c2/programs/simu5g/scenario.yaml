sources: [drive.mcap]
fixed:
  - {id: west, type: gnb, x: 0, y: 60, z: 25}
  - {id: east, type: gnb, x: 800, y: 60, z: 25}
  - {id: edge, type: server, x: 400, y: 0}              # optional
radio: {model: simu5g, server_delay_s: 0.005, range_m: 500}
