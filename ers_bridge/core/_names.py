"""What depends on a vehicle's id or type alone: patterns, and random numbers."""

import hashlib
from collections.abc import Iterable
from fnmatch import fnmatchcase


def matches(name: str, patterns: Iterable[str]) -> bool:
    """In a pattern, * and ? are wildcards. Brackets are not: ids such as node[3] have them."""
    return any(fnmatchcase(name, pattern.replace("[", "[[]")) for pattern in patterns)


def draw(seed: int, name: str) -> int:
    """Return 64 random bits."""
    return int.from_bytes(hashlib.blake2b(f"{seed}/{name}".encode(), digest_size=8).digest(), "big")
