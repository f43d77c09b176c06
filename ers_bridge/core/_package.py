"""The package's version, and the files that come with it: msg/ and omnetpp/."""

from __future__ import annotations

from pathlib import Path

PACKAGE_VERSION = "0.1.0"  # a test holds it to those of package.xml and setup.cfg


def share_folder(name: str) -> Path:
    """Return that folder of a pip install, a checkout or a colcon install."""
    package = Path(__file__).parents[1]
    places = [package / "share", *(above / "share" / "ers_bridge" for above in package.parents)]
    if (package.parent / "package.xml").exists():
        places.insert(0, package.parent)
    for place in places:
        if (place / name).is_dir():
            return place / name
    raise FileNotFoundError(f"the install at {package} lacks its {name} folder; install it again")
