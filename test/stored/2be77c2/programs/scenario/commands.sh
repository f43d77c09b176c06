ers-bridge run drive.mcap -o out                          # every vehicle sends beacons over 802.11p
ers-bridge run a.mcap --radio ideal --behaviour my_app:Hazard --seed 3 -o out
ers-bridge run study.yaml --set radio.power_dbm=20 -o out
