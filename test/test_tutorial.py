"""The tutorial's files and commands, run as a reader would."""

import re

import pytest

from support.parts import ROOT, require

pytestmark = pytest.mark.slow

FIRST, BEHAVIOUR, LIVE = (
    (ROOT / "docs/tutorial" / name).read_text("utf-8")
    for name in ("first_run.md", "own_behaviour.md", "live_nodes.md")
)


def follow(part, processes):
    """Return the output of each block of commands. It must be what the page shows after it."""
    outputs = []
    for language, text in re.findall(r"^```(\w+)\n(.*?)^```", part, re.S | re.M):
        if language == "sh":
            outputs.append(processes.run("bash", "-ec", text))
        elif language == "text":
            timeless = (re.sub(r"in [\d.]+ s\n", "", shown) for shown in (outputs[-1], text))
            assert len(set(timeless)) == 1, outputs[-1]
        else:
            (processes.folder / text.split()[1]).write_text(text, encoding="utf-8")
    return outputs


def test_from_a_trace_to_a_figure_and_a_behaviour(processes, tmp_path):
    require("ros")  # for the command on PATH
    first, weak, *_ = follow(FIRST + BEHAVIOUR, processes)
    ratios = [float(re.search(r"pooled +([\d.]+)%", output)[1]) for output in (first, weak)]
    assert ratios[1] < ratios[0] * 0.6
    assert "warned_at_m" in (tmp_path / "works/report.html").read_text("utf-8")


def test_live_nodes(processes):
    require("launch")
    (processes.folder / "roadworks.py").write_text(
        re.search(r"(# roadworks.py.*?)```", BEHAVIOUR, re.S)[1]
    )
    (output,) = follow(LIVE.replace("bridge.launch.py", "bridge.launch.py port:=0"), processes)
    assert re.search(r"packets +6 of 7 sent, [1-9]\d receptions", output)
