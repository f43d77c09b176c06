# works.yaml
sources: [road.csv]
fixed:
  - {id: sign, type: rsu, x: 1500, y: -5, z: 6}
behaviours:
  beacon: {use: "ers_bridge.vehicles:PeriodicBeacon", ids: ["car*"]}
  sign: {use: "roadworks:Sign", types: [rsu], with: {period_s: 0.5}}
  driver: {use: "roadworks:Driver", ids: ["car*"]}
