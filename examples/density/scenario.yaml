sources:
  - {path: 40.json, format: "motorway:rows"}
behaviours:
  beacon: {with: {rate_hz: 10, payload_bytes: 300}}
measure: {after_s: 1, senders_within: [1000, -10, 2000, 10], max_m: 400}
sweep:
  case:
    40 cars/km: {sources.0.path: 40.json}
    80 cars/km: {sources.0.path: 80.json}
    160 cars/km: {sources.0.path: 160.json}
  seed: [1, 2, 3, 4, 5]
