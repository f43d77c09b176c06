ers-bridge info SOURCE             # what is in it, and the lines for omnetpp.ini
ers-bridge replay SOURCE           # serve it to OMNeT++ on port 6666
ers-bridge convert SOURCE OUTPUT   # write it as a bag, or as a trace for another simulator
ers-bridge play SOURCE             # publish it in real time
