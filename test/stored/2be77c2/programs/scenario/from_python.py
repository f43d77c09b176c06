from ers_bridge import study

results = study.run("study.yaml", changes={"radio.power_dbm": 20})
print(results.summary["pdr"], results.delivery["pdr"])
