"""A sweep goes on where it stopped, and never mixes old results with new."""

import signal
import subprocess

import pytest

from ers_bridge import study
from ers_bridge.protocol import BridgeError
from ers_bridge.sweep import _identity
from support.parts import missing
from support.processes import ERS_BRIDGE, wait_for
from support.sweeps import Study, has_ended, tables_in

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_the_same_command_goes_on(tmp_path, processes, number):
    own = Study(tmp_path, "{behaviours.probe.with.mode: [fine, waits]}")
    first = processes.start(*ERS_BRIDGE, *own.command, "-j", 1)
    run = own.waiting()
    wait_for(lambda: list(own.out.glob("runs/*/run.json")))
    with pytest.raises(BridgeError, match="another run or sweep is writing"):
        study.sweep(own.scenario, own.out)
    first.send_signal(number)
    assert "Traceback" not in first.finish(1 if number == signal.SIGINT else -number)
    wait_for(lambda: has_ended(run), "the run's end")
    assert (own.started(), tables_in(own.out)) == (2, {})
    own.go()
    processes.cli(*own.command)
    assert (own.started(), list(own.table("runs").status)) == (1, ["ok", "ok"])


def test_only_what_is_missing_or_has_changed_is_run(tmp_path, monkeypatch):
    own = Study(tmp_path, "{seed: [1]}")

    def runs_for(**changes):
        results = study.sweep(own.scenario, own.out, changes=changes)
        assert sorted(own.out.glob("runs/*")) == sorted(own.out / n for n in results.runs["folder"])
        assert not results.failed
        return own.started()

    assert (runs_for(), runs_for(sweep={"seed": [1, 2]}), runs_for()) == (1, 1, 0)
    assert (runs_for(sweep={"seed": [2, 1], "equipped": [1]}), runs_for(duration_s=0.5)) == (0, 1)
    for name, more in (("road.csv", "1,new,9,9\n"), ("probe.py", "\n"), ("late.py", "VALUE = 2\n")):
        with (own.own / name).open("a") as file:
            file.write(more)
        assert runs_for() == 1, name
    assert list(own.table("runs")["metrics.late"]) == [2]
    next(own.out.glob("runs/*/delivery.csv")).write_text("")
    assert runs_for() == 1
    monkeypatch.setattr(_identity, "release", lambda: "a later one")
    assert runs_for() == 1


def test_a_folder_with_other_files_of_those_names_is_kept(tmp_path):
    own = Study(tmp_path, "{seed: [1]}")
    study.run(own.scenario, own.out)
    with pytest.raises(BridgeError, match="is no result of ours"):
        study.sweep(own.scenario, own.out)
    assert (own.out / "delivery.csv").exists()


def test_a_full_disk(tmp_path, processes):
    own = Study(tmp_path, "{seed: [1, 2, 3]}")
    own.out.mkdir()
    if subprocess.call(["mount", "-t", "tmpfs", "-o", "size=600k", "tmpfs", own.out]):
        missing("needs the right to mount a small file system")
    try:
        output = processes.cli(*own.command, "-j", 1, status=1)
        assert ("No space left" in output, "Traceback" in output) == (True, False)
        done = len(list(own.out.glob("runs/*/summary.json")))
        own.started()
        processes.run("mount", "-o", "remount,size=20m", own.out)
        processes.cli(*own.command)
        assert (0 < done < 3, own.started()) == (True, 3 - done)
    finally:
        processes.run("umount", "--lazy", own.out)
