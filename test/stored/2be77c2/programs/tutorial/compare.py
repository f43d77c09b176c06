# compare.py
from ers_bridge import study

for power in (23, 33):
    results = study.run("works.yaml", changes={"radio.power_by_id.sign": power})
    print(power, "dBm warns", len(results.metrics["vehicle"]), "cars")
