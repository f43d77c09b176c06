import multiprocessing
import os

import pytest

from ers_bridge.core import claim, create_file


def _write(path):
    with claim(path, "", create_file) as file:
        file.write(b"%d\n" % os.getpid())


def test_processes_that_want_one_name_each_get_their_own(tmp_path):
    with multiprocessing.get_context("fork").Pool(4) as pool:
        pool.map(_write, [tmp_path / "events.jsonl"] * 40, chunksize=1)
    assert [len(path.read_text().split()) for path in tmp_path.iterdir()] == [1] * 40


@pytest.mark.parametrize(
    ("name", "label", "names"),
    [
        ("loss0.1", "", ["loss0.1", "loss0.1.2"]),
        ("a.jsonl", "", ["a.jsonl", "a.2.jsonl"]),
        ("a.jsonl", "Radio-3", ["a.Radio-3.jsonl", "a.Radio-3.2.jsonl"]),
        ("run", "../x y", ["run.___x_y", "run.___x_y.2"]),
    ],
)
def test_the_names_that_are_taken_in_turn(tmp_path, name, label, names):
    assert [
        claim(tmp_path / name, label, lambda path: path.mkdir() or path.name) for _ in names
    ] == names
