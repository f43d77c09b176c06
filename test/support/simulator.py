"""Runs the real OMNeT++ on our modules, and reads back what it wrote."""

import csv
import functools
import itertools
import re
from collections import defaultdict
from typing import NamedTuple

from .parts import require
from .processes import PATIENCE


class Row(NamedTuple):
    module: str
    pose: tuple  # x, y, z, yaw, speed


def words_of(line):
    """Split a line of a result file, where only double quotes and backslashes have a meaning."""
    pairs = re.findall(r'"((?:[^"\\]|\\.)*)"|([^ ]+)', line)
    return [bare or re.sub(r'\\(["\\])', r"\1", quoted) for quoted, bare in pairs]


class Simulation:
    """One opp_run, in a folder of its own."""

    def __init__(self, process, folder):
        self.process = process
        self.folder = folder

    def finish(self, status=0, patience=PATIENCE):
        output = self.process.finish(status, patience)
        assert status != 0 or "undisposed" not in output, output
        return self

    @property
    def output(self):
        return self.process.output

    @property
    def fingerprint(self):
        """OMNeT++'s own, which it prints because the one that we gave it is wrong."""
        return re.search(r"calculated: (\S+),", self.output)[1]

    @functools.cached_property
    def results(self):
        """Maps (module, name) of each scalar and parameter to its value and attributes."""
        (path,) = (self.folder / "results").glob("*.sca")
        results, attributes = {}, {}
        for line in path.read_text(encoding="utf-8").split("\n"):
            if not line.startswith(("scalar ", "par ", "attr ")):
                continue
            kind, *words = words_of(line)
            if kind == "attr":
                attributes[words[0]] = words[1]
            else:
                attributes = {}
                value = float(words[2]) if kind == "scalar" else words[2]
                results[words[0].partition(".")[2], words[1]] = (value, attributes)
        return results

    def scalar(self, name, module="manager"):
        return self.results[module, name][0]

    def total(self, name):
        """Return the sum of a scalar over all modules."""
        values = [value for key, (value, _) in self.results.items() if key[1] == name]
        assert values, f"no module recorded {name}"
        return sum(values)

    def vector(self, name):
        """Return the times and values of one of the manager's statistics."""
        (path,) = (self.folder / "results").glob("*.vec")
        text = path.read_text(encoding="utf-8")
        number = re.search(rf"^vector (\d+) \S+\.manager {name}:vector ", text, re.MULTILINE)[1]
        rows = re.findall(rf"^{number}\t\d+\t(\S+)\t(\S+)$", text, re.MULTILINE)
        return [(float(time), float(value)) for time, value in rows]

    @property
    def bridge_fingerprint(self):
        return self.results["manager", "bridgeFingerprint"][1]["hex"]

    @property
    def refused(self):
        prefix = "packetsRefused:"
        names = [name for _, name in self.results if name.startswith(prefix)]
        return {name.removeprefix(prefix): self.scalar(name) for name in names}

    @functools.cached_property
    def _trace(self):
        steps, stamps = defaultdict(dict), {}
        with (self.folder / "trace.csv").open(newline="", encoding="utf-8") as file:
            for time, stamp, name, module, *pose in itertools.islice(csv.reader(file), 1, None):
                stamps[time] = int(stamp) if stamp else None
                step = steps[time]
                if name:
                    assert name not in step
                    step[name] = Row(module, tuple(map(float, pose)))
        return dict(steps), stamps

    @property
    def steps(self):
        """Maps each step's time, as OMNeT++ writes it, to the rows of its vehicles by id."""
        return self._trace[0]

    @property
    def stamps(self):
        return self._trace[1]

    def traced_steps(self):
        """Return how many steps the trace of a running simulation has."""
        path = self.folder / "trace.csv"
        lines = path.read_bytes().split(b"\n")[1:-1] if path.exists() else []
        return len({line.partition(b",")[0] for line in lines})


class Simulator:
    """Starts an example through a run_omnetpp. Keywords are the manager's parameters, in NED."""

    def __init__(self, processes, example="plain", config="Unpaced", prefix=None):
        prefix = prefix or require("omnetpp", "ros")
        self._processes = processes
        self._config = config
        self.command = [
            prefix / "lib/ers_bridge" / ("run_inet" if example == "inet" else "run_omnetpp"),
            *("-u", "Cmdenv"),
            *("-f", prefix / "share/ers_bridge/omnetpp/examples" / example / "omnetpp.ini"),
        ]

    def start(self, port, *options, config=None, trace=True, env=None, under=(), **parameters):
        taken = len(list(self._processes.folder.glob("run*")))
        folder = self._processes.folder / f"run {taken}"
        folder.mkdir()
        parameters["bridgePort"] = port
        if trace:
            parameters.setdefault("poseTraceFile", '"trace.csv"')
        settings = [f"--*.manager.{name}={value}" for name, value in parameters.items()]
        command = [*under, *self.command, "-c", config or self._config, *settings, *options]
        return Simulation(self._processes.start(*command, cwd=folder, env=env), folder)

    def run(self, port, *options, status=0, **keywords):
        return self.start(port, *options, **keywords).finish(status)
