sumo -c town.sumocfg --fcd-output town.xml.gz    # or town.csv, or town.parquet
ers-bridge replay town.xml.gz --offset=-2.5,0    # from the front bumper to a 5 m car's centre
