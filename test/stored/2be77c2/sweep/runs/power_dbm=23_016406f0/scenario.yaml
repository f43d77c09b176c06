# Written by ers-bridge run: every setting as it was used.
version: 1
sources:
- {path: /srv/study/trace.csv, run: 1, times: mended, max_bad_rows: 0.2, min_jump: 1.0, twist_frame: auto, start_offset: 0.0, interpolate: false, stale_timeout: 0.0}
fixed: []
timestep: 0.1
seed: 0
max_events_at_once: 1000000
duration_s: 1.5
equipped: 1.0
record: false
event_log: false
pcap: false
behaviours:
  beacon:
    use: ers_bridge.vehicles:PeriodicBeacon
    with: {rate_hz: 10, payload_bytes: 190, jitter_s: 0}
radio: {model: 80211p, stack_delay_s: 0.001, power_dbm: 23.0, rate_mbps: 6.0, priority: 0, queue_packets: 100, sensing_dbm: -85.0, noise_dbm: -95.0, frequency_ghz: 5.89, path_loss: winner_b1, antenna_height_m: 1.5, environment_height_m: 0.5, shadowing_db: 3.0}
measure: {after_s: 0.0, bin_m: 25.0, max_m: 1000.0, known_for_s: 1.1}
