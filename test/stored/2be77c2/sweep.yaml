sources: [trace.csv]
sweep: {radio.power_dbm: [10, 23]}
