sources: [../test_car/traffic.xml.gz]
origin: 44.4949,11.3426,54
behaviours:
  cam: {use: "ers_bridge.its:CamService", with: {longest_interval_s: 0.1}}
its: {security_bytes: 100}
duration_s: 12
measure: {after_s: 8, max_m: 500}
sweep:
  case:
    802.11p: {}
    802.11p, reactive DCC: {its.dcc: reactive}
    802.11p, adaptive DCC: {its.dcc: adaptive}
    LTE-V2X: {radio.model: ltev2x}
  seed: [1, 2]
