"""Write the table of settings into docs/parameters.md.

Run it as `scripts/env python scripts/docs.py`. With --check, it only fails if the page is old.
"""

import re
import sys
from pathlib import Path

from ers_bridge.core import SETTINGS, Setting

PAGE = Path(__file__).resolve().parents[1] / "docs" / "parameters.md"
HEAD = "| parameter | flag | default | meaning |\n| --- | --- | --- | --- |\n"


def row(one: Setting) -> str:
    groups = one.where.split()
    parameter = f"`{one.name}`" if "node" in groups else ""
    flag = (
        f"`{one.option} {one.metavar or one.unit.upper()}`".replace(" `", "`")
        if groups != ["node"]
        else ""
    )
    default = "none" if one.default in (None, "", []) else f"`{str(one.default).lower()}`"
    if one.node_default:
        default += f"; the node's is `{', '.join(one.node_default)}`"
    several = " It takes several." * (one.kind is list)
    return f"| {parameter} | {flag} | {default} | {one.description}{several} |\n"


if __name__ == "__main__":
    old = PAGE.read_text(encoding="utf-8")
    table = HEAD + "".join(map(row, SETTINGS.values()))
    new, found = re.subn(re.escape(HEAD) + r"(\|.*\n)*", lambda match: table, old)
    if found != 1 or (new != old and "--check" in sys.argv):
        sys.exit(f"{PAGE} is out of date; run scripts/env python scripts/docs.py")
    if new != old:
        PAGE.write_text(new, encoding="utf-8")
