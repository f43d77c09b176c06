sources: [trace.csv]
fixed: [{id: rsu, x: 100, y: -20, z: 6}]
seed: 3
record: true
event_log: true
behaviours:
  beacon: {with: {rate_hz: 5, jitter_s: 0.01}, types: [car, rsu]}
  awareness: {use: "ers_bridge.vehicles:AwarenessBeacon", types: [bus, truck]}
  table: {use: "ers_bridge.vehicles:NeighbourTable"}
  warning: {use: "ers_bridge.vehicles:HazardWarning", with: {origins: [a], at_s: 0.5}}
  echo: {use: "echo_app:Echo"}
radio: {buildings: town.poly.xml}
measure: {max_m: 200, after_s: 0.2}
