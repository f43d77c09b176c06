# Written by ers-bridge run: every setting as it was used.
version: 1
sources:
- {path: /srv/study/trace.csv, run: 1, times: mended, max_bad_rows: 0.2, min_jump: 1.0, twist_frame: auto, start_offset: 0.0, interpolate: false, stale_timeout: 0.0}
fixed:
- {id: rsu, type: rsu, x: 100.0, y: -20.0, z: 6.0}
timestep: 0.1
seed: 3
max_events_at_once: 1000000
duration_s: 1.5
equipped: 1.0
python_path: [/srv/study]
record: true
event_log: true
pcap: false
behaviours:
  beacon:
    with: {rate_hz: 5, jitter_s: 0.01, payload_bytes: 190}
    types: [car, rsu]
    use: ers_bridge.vehicles:PeriodicBeacon
  awareness:
    use: ers_bridge.vehicles:AwarenessBeacon
    types: [bus, truck]
  table: {use: ers_bridge.vehicles:NeighbourTable}
  warning:
    use: ers_bridge.vehicles:HazardWarning
    with:
      origins: [a]
      at_s: 0.5
      radius_m: 2000
      range_m: 1000
      min_wait_s: 0.001
      max_wait_s: 0.1
      payload_bytes: 300
      priority: 6
  echo: {use: echo_app:Echo}
radio: {model: 80211p, stack_delay_s: 0.001, power_dbm: 23.0, rate_mbps: 6.0, priority: 0, queue_packets: 100, sensing_dbm: -85.0, noise_dbm: -95.0, frequency_ghz: 5.89, path_loss: winner_b1, antenna_height_m: 1.5, environment_height_m: 0.5, shadowing_db: 3.0, buildings: /srv/study/town.poly.xml, wall_db: 9.0, building_db_per_m: 0.4}
measure: {after_s: 0.2, bin_m: 25.0, max_m: 200.0, known_for_s: 1.1}
