ers-bridge doctor                                  # finds OMNeT++ and Veins
ers-bridge run drive.mcap --radio veins -o out
