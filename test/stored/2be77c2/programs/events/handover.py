from dataclasses import dataclass
from ers_bridge import ers

@dataclass
class Cargo:
    kilograms: float

@dataclass
class Handover(ers.SyncEvent):
    left_behind: int = 0

    def on_sender_side(self):
        first, *others = ers.current_submodel().entities(Cargo)
        self.left_behind = len(others)
        ers.send_entity(first)

    def on_target_side(self):
        crate = ers.receive_entity()
        print(f"{crate.name} of {crate.get_component(Cargo).kilograms} kg, {self.left_behind} to come")

model = ers.Model(seed=1)
depot, shop = model.add_simulator("depot"), model.add_simulator("shop")
model.add_dependency(depot, shop)
with depot.enter() as submodel:
    submodel.create_entity("apples").add_component(Cargo(20))
    submodel.create_entity("pears").add_component(Cargo(5))
    ers.schedule_sync_event(ers.seconds(60), shop.id, Handover())
model.run()
