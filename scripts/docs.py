"""Write the tables of settings and of a scenario's keys into the docs.

Run it as `scripts/env python scripts/docs.py`. With --check, it only fails if a page is old.
"""

import re
import sys
from collections.abc import Iterable
from pathlib import Path

from ers_bridge.core import SETTINGS, Setting
from ers_bridge.its import ItsKeys
from ers_bridge.metrics._measure import Measure
from ers_bridge.radio import RadioSettings
from ers_bridge.scenario._keys import RUN_FLAGS, FixedUnit, RunKeys, SourceKeys

DOCS = Path(__file__).resolve().parents[1] / "docs"


def default_of(one: Setting) -> str:
    return "none" if one.default in (None, "", [], {}) else f"`{str(one.default).lower()}`"


def flag_row(one: Setting) -> str:
    groups = one.where.split()
    parameter = f"`{one.name}`" if "node" in groups else ""
    flag = (
        f"`{one.option} {one.metavar or one.unit.upper()}`".replace(" `", "`")
        if groups != ["node"]
        else ""
    )
    default = default_of(one)
    if one.node_default:
        default += f"; the node's is `{', '.join(one.node_default)}`"
    several = " It takes several." * (one.kind is list)
    return f"| {parameter} | {flag} | {default} | {one.description}{several} |\n"


def key_rows(prefix: str, rows: Iterable[Setting]) -> str:
    return "".join(
        f"| `{prefix}{one.name}` | {default_of(one)} | {one.description} |\n" for one in rows
    )


TABLES = {
    ("reference/parameters.md", "| parameter | flag | default | meaning |"): "".join(
        map(flag_row, SETTINGS.values())
    ),
    ("guides/scenario.md", "| key | default | meaning |"): key_rows(
        "", [*RUN_FLAGS, *RunKeys.rows().values()]
    )
    + key_rows("sources.N.", SourceKeys.rows().values())
    + key_rows("fixed.N.", FixedUnit.rows().values())
    + key_rows("measure.", Measure.rows().values()),
    ("models/its.md", "| key | default | meaning |"): key_rows("its.", ItsKeys.rows().values()),
    ("models/radios.md", "| key | radios | default | meaning |"): "".join(
        f"| `{one.name}` | {one.where.replace(' ', ', ')} | {default_of(one)} |"
        f" {one.description} |\n"
        for one in RadioSettings.rows().values()
    ),
}

if __name__ == "__main__":
    for (name, head), rows in TABLES.items():
        old = (DOCS / name).read_text(encoding="utf-8")
        found = re.search(re.escape(head) + r"\n\|.*\n((\|.*\n)*)", old)
        if not found or (found[1] != rows and "--check" in sys.argv):
            sys.exit(f"{name} is out of date; run scripts/env python scripts/docs.py")
        if found[1] != rows:
            (DOCS / name).write_text(
                old[: found.start(1)] + rows + old[found.end(1) :], encoding="utf-8"
            )
