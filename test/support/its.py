"""Runs of ETSI's services, and what Wireshark makes of their captures."""

import subprocess

from ers_bridge import its, study
from ers_bridge.ers import now

from .parts import require

ORIGIN = "48.1,11.5,520"


def service(name, ids=(), **keywords):
    return {"use": f"ers_bridge.its:{name}", "with": keywords, "ids": list(ids)}


def heard_by(listeners, scenario, output=None):
    """Return the results, and the time, the receiver and the message of each call of a hook."""
    heard = []

    class Ear(its.Service):
        def on_cam(self, message, reception):
            heard.append((now(), self.vehicle_id, message))

        on_denm = on_cpm = on_cam

    behaviours = scenario["behaviours"] | {"ear": {"use": Ear, "ids": listeners}}
    keys = {"radio": {"model": "ideal"}, "origin": ORIGIN} | scenario | {"behaviours": behaviours}
    return study.run(keys, output), heard


def dissected(path, shown, *fields):
    """Return a list of the fields' texts for each frame that passes a display filter."""
    command = [require("tshark"), "-n", "-r", path, "-Y", shown, "-T", "fields"]
    command += [word for field in fields for word in ("-e", field)]
    output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    return [line.split("\t") for line in output.splitlines()]
