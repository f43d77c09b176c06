"""Shows on a terminal how far the reading of a file has come."""

from collections.abc import Iterable
from typing import TypeVar

_Item = TypeVar("_Item")


def with_progress(items: Iterable[_Item], doing: str, unit: str) -> Iterable[_Item]:
    from tqdm import tqdm  # here, so that a live node starts without it

    return tqdm(items, doing, unit=f" {unit}", disable=None, leave=False)
