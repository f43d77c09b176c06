"""A rule of one's own for the objects in a CPM."""

import math

from ers_bridge import its

SAME_VEHICLE_M = 5


class SkipTheEquipped(its.CpmService):
    """Leaves out the vehicles whose own CAMs this one hears."""

    def select_objects(self, tracks: list[its.Track]) -> list[its.Track]:
        due = list(super().select_objects(tracks))
        stations = its.LocalDynamicMap.current().stations.values() if due else ()
        heard = [(station.x, station.y) for station in stations]
        return [
            track
            for track in due
            if all(math.dist(track.pose[:2], place) > SAME_VEHICLE_M for place in heard)
        ]
