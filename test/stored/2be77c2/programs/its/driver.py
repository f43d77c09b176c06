import math
from ers_bridge import its

class Driver(its.Service):
    has_warned = False

    def on_denm(self, denm, reception):
        self.record("event_m", math.dist(self.place_of(denm), self.pose[:2]))

    def on_move(self, pose):
        if pose.speed_mps == 0 and not self.has_warned:
            self.has_warned = True
            its.DenmService.current().trigger(cause=94)
