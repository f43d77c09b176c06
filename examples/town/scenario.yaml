sources: [traffic.csv]
radio: {buildings: buildings.poly.xml, path_loss: tr37885_urban}
behaviours:
  cam: {use: "ers_bridge.its:CamService"}
measure: {max_m: 300, at_m: [50, 100, 200]}
sweep:
  equipped: [0.1, 0.25, 0.5, 1]
  case:
    CAM only: {}
    with CPM: {behaviours.cpm.use: "ers_bridge.its:CpmService"}
    with CPM, own rule:
      behaviours.cpm.use: "own_rule:SkipTheEquipped"
      behaviours.table.use: "ers_bridge.its:LocalDynamicMap"
  seed: [1, 2, 3, 4]
