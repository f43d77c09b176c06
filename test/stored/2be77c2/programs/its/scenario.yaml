sources: [town.fcd.xml.gz]
origin: 44.4949,11.3426,54
behaviours:
  cam: {use: "ers_bridge.its:CamService"}
  denm: {use: "ers_bridge.its:DenmService", with: {origins: [car7], at_s: 5, cause: 91}}
its: {dcc: adaptive, security_bytes: 100}
pcap: true
