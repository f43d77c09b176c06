sources: [../test_car/traffic.xml.gz]
origin: 44.4949,11.3426,54
# Both radios are on this one channel.
radio: {path_loss: winner_b1, environment_height_m: 0.5, shadowing_db: 3, frequency_ghz: 5.9, power_dbm: 23}
behaviours:
  cam: {use: "ers_bridge.its:CamService", with: {longest_interval_s: 0.1}}
duration_s: 13
# This channel is too quiet for the adaptive control to act, so it needs less than its 20 s.
measure: {max_m: 500, warm_up_s: 10}
sweep:
  case:
    802.11p: {}
    802.11p, reactive DCC: {its.dcc: reactive}
    802.11p, adaptive DCC: {its.dcc: adaptive}
    LTE-V2X: {radio.model: ltev2x}
  seed: [1, 2]
