"""What a release offered is still offered, and what it wrote still opens."""

import json

import pytest

from support import surface
from support.parts import STORED

RELEASED = STORED / "0cee00b"


def is_optional(parameter):
    return "=" in parameter or parameter.startswith("*")


@pytest.mark.parametrize("part", surface.PARTS)
def test_all_that_was_released_is_still_there(part):
    lines = map(json.loads, (RELEASED / "surface.jsonl").read_text().splitlines())
    released = {name: form for where, name, form in lines if where == part}
    today = surface.PARTS[part]()
    assert len(released) > 5
    assert released.keys() - today.keys() == set()
    for name, form in released.items():
        assert today[name][: len(form)] == form, name
        assert all(map(is_optional, today[name][len(form) :])), name
