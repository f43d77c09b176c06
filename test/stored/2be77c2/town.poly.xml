<additional><poly id="house" type="building" shape="70,10 90,10 90,20 70,20 70,10"/></additional>
