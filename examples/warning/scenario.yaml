python_path: [../density]
sources:
  - {path: road.json, format: "motorway:rows"}
fixed:
  - {id: wreck, type: car, x: 500, y: 0}
behaviours:
  beacon: {}
  warning:
    use: "ers_bridge.vehicles:HazardWarning"
    with: {origins: [wreck], at_s: 1, radius_m: 2000, range_m: 400}
measure: {max_m: 400}
sweep:
  equipped: [0.25, 0.5, 0.75, 1]
  seed: [1, 2, 3, 4, 5, 6, 7, 8]
