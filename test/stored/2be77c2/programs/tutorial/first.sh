python make_trace.py > road.csv
ers-bridge run road.csv -o first
