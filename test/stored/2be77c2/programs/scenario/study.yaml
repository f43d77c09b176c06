version: 1
sources:                              # merged into one world
  - path: town.fcd.xml.gz
  - {path: drive.mcap, topic: [/odom], start_pose: ["500,300,1.57"], starts_at_s: 10}
fixed:                                # there for the whole run
  - {id: rsu1, type: rsu, x: 100, y: 20, z: 6}
duration_s: 30
seed: 1
equipped: 0.5
always_equipped: [odom]
behaviours:
  beacon: {use: "ers_bridge.vehicles:PeriodicBeacon", with: {rate_hz: 10, payload_bytes: 190}}
  hazard: {use: "my_app:Hazard", types: [rsu], with: {radius_m: 300}}     # or ids: ["rsu*"]
radio:
  model: 80211p
  power_dbm: 23
  buildings: town.poly.xml
measure: {after_s: 1, senders_within: [0, 0, 800, 600], bin_m: 25, max_m: 1000}
