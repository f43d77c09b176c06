ers-bridge run drive.mcap --radio inet -o out
ers-bridge run robots.mcap --radio inet --set radio.mode=aodv -o out
