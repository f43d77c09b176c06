ers-bridge info drive.gpx        # shows how it was read
ers-bridge run drive.gpx -o out
