ers-bridge info tracks.csv       # shows which columns it took
ers-bridge replay tracks.csv --column time=frame:25hz --column compass=hdg:deg
ers-bridge replay taxis.txt --column id=1 --column time=2 --column longitude=3 --column latitude=4
