# live.yaml
duration_s: 3
fixed:
  - {id: sign, type: rsu, x: 250, y: 0, z: 6}
behaviours:
  sign: {use: "roadworks:Sign", types: [rsu], with: {period_s: 0.5}}
