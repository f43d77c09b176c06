"""Finds installed fonts for the letters that Matplotlib's own font lacks."""

from __future__ import annotations

import functools
from collections.abc import Collection
from contextlib import suppress

_OWN_FONT = "DejaVu Sans"


@functools.cache
def fonts_for(letters: frozenset[str]) -> tuple[list[str], str]:
    """Return the families to draw with, and the letters that none of them has."""
    import matplotlib
    from matplotlib import font_manager

    families = [_OWN_FONT]
    missing = letters - _letters_in(font_manager.findfont(_OWN_FONT), letters)
    # Matplotlib's cached list lacks the fonts that were installed after it was made.
    paths = font_manager.findSystemFonts() if missing else []
    for path in sorted(paths, key=lambda path: ("Sans" not in path, "Regular" not in path, path)):
        with suppress(OSError, RuntimeError):  # a damaged font, or one of bitmaps
            if missing and (found := _letters_in(path, missing)):
                font_manager.fontManager.addfont(path)
                families.append(font_manager.get_font(path).family_name)
                missing -= found
    if matplotlib.__version_info__ < (3, 6):  # it takes every letter from the first font
        families.reverse()
    return families, "".join(sorted(missing))


def _letters_in(path: str, letters: Collection[str]) -> set[str]:
    from matplotlib.ft2font import FT2Font

    font = FT2Font(path)
    return {letter for letter in letters if font.get_char_index(ord(letter))}
