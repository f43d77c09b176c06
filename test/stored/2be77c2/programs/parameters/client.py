from ers_bridge.protocol import StepClient

with StepClient(port=6666) as client:
    for k in range(10):
        print(client.step(k * client.timestep)["vehicles"])
    print(client.finish()["fingerprint"])
