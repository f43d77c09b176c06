ers-bridge run first/scenario.yaml --set radio.power_dbm=10 -o weak
