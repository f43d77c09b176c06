"""Patterns of vehicles' ids and types."""

from collections.abc import Iterable
from fnmatch import fnmatchcase


def matches(name: str, patterns: Iterable[str]) -> bool:
    """In a pattern, * and ? are wildcards. Brackets are not: ids such as node[3] have them."""
    return any(fnmatchcase(name, pattern.replace("[", "[[]")) for pattern in patterns)
