"""What the reader asks of one file of a bag, whatever its format."""

from collections.abc import Callable, Collection, Iterator
from typing import NamedTuple

BagMessage = tuple[str, int, bytes]  # topic, record time and CDR


class Storage(NamedTuple):
    topics: list[tuple[str, str, str]]  # name, type, and the .msg definition if the file has it
    read: Callable[[Collection[str]], Iterator[BagMessage]]  # some topics, in record order
    whole: bool = True  # false if the file is cut off, or its recorder did not close it
