import sys

import pytest

from support.parts import ROOT, require

pytestmark = pytest.mark.slow


def test_80211p_is_as_near_to_the_published_curves_as_the_docs_say(processes, tmp_path):
    output = processes.run(
        sys.executable, ROOT / "validation/highway.py", "--figure", "curves.svg", patience=600
    )
    assert output.count(" Mbit/s") == 8
    assert output.strip() in (ROOT / "docs/validation.md").read_text("utf-8")
    assert (tmp_path / "curves.svg").stat().st_size > 10_000


def test_our_copy_of_the_curves_is_whole():
    name = "published_80211p.csv"
    assert (ROOT / "validation" / name).read_bytes() == (require("data") / name).read_bytes()
