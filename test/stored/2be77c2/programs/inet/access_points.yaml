radio: {model: inet, mode: ap, server_delay_s: 0.002}
fixed:
  - {id: hall, type: ap, x: 0, y: 0, z: 3}
  - {id: yard, type: ap, x: 250, y: 0, z: 3}
  - {id: fleet_manager, type: server, x: 0, y: 5}       # optional
