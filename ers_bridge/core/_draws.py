"""Random numbers that depend on the seed and a name alone."""

import hashlib


def draw(seed: int, name: str) -> int:
    """Return 64 random bits."""
    return int.from_bytes(hashlib.blake2b(f"{seed}/{name}".encode(), digest_size=8).digest(), "big")
