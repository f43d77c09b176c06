sources: [town.fcd.xml.gz]
sweep:
  seed: [1, 2, 3]
  equipped: [0.25, 0.5, 1]
  radio.power_dbm: [13, 23]
