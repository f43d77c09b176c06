"""Write the tables of settings and of a scenario's keys into the docs.

Run it as `scripts/env python scripts/docs.py`. With --check, it only fails if a page is old.
"""

import re
import sys
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from ers_bridge.core import SETTINGS, Setting
from ers_bridge.its import ItsKeys
from ers_bridge.metrics import Measure
from ers_bridge.radio import RADIOS, radio_rows
from ers_bridge.scenario._keys import RUN_FLAGS, FixedUnit, RunKeys, SourceKeys

DOCS = Path(__file__).resolve().parents[1] / "docs"


def default_of(row: Setting) -> str:
    return "none" if row.default in (None, "", [], {}) else f"`{str(row.default).lower()}`"


def flag_cells(row: Setting) -> list[str]:
    groups, default = row.where.split(), default_of(row)
    parameter = f"`{row.name}`" if "node" in groups else ""
    flag = f"{row.option} {row.metavar or row.unit.upper()}".strip()
    if row.node_default:
        default += f"; the node's is `{', '.join(row.node_default)}`"
    meaning = row.description + (" It takes several." if row.kind is list else "")
    return [parameter, "" if groups == ["node"] else f"`{flag}`", default, meaning]


def key_cells(prefix: str, rows: Iterable[Setting]) -> list[list[str]]:
    return [[f"`{prefix}{row.name}`", default_of(row), row.description] for row in rows]


def radio_cells() -> Iterator[list[str]]:
    """A key has a row for each meaning. The default is the first radio's, and then any other."""
    for key, rows in radio_rows().items():
        defaults: dict[str, dict[str, str]] = {}  # by meaning, and by radio
        for model, row in rows.items():
            meaning = (replace(row, choices=list(RADIOS)) if key == "model" else row).description
            defaults.setdefault(meaning, {})[model] = default_of(row)
        for meaning, by_radio in defaults.items():
            usual = next(iter(by_radio.values()))
            others = [f"{model}: {own}" for model, own in by_radio.items() if own != usual]
            yield [f"`{key}`", ", ".join(by_radio), "; ".join([usual, *others]), meaning]


TABLES = [
    ("| parameter | flag | default | meaning |", list(map(flag_cells, SETTINGS.values()))),
    (
        "| key | default | meaning |",
        key_cells("", [*RUN_FLAGS, *RunKeys.rows().values()])
        + key_cells("sources.N.", SourceKeys.rows().values())
        + key_cells("fixed.N.", FixedUnit.rows().values())
        + key_cells("measure.", Measure.rows().values()),
    ),
    ("| key | default | meaning |", key_cells("its.", ItsKeys.rows().values())),
    ("| key | radios | default | meaning |", list(radio_cells())),
]


def update(head: str, table: list[list[str]]) -> None:
    """A table is known by its heading line and its first cell, in whichever page it is."""
    pattern = re.compile(rf"{re.escape(head)}\n\|.*\n(\| {re.escape(table[0][0])} (.*\n)(\|.*\n)*)")
    rows = "".join(f"| {' | '.join(cells)} |\n" for cells in table)
    for page in sorted(DOCS.rglob("*.md")):
        old = page.read_text(encoding="utf-8")
        if found := pattern.search(old):
            if found[1] != rows:
                if "--check" in sys.argv:
                    sys.exit(f"{page.name} is out of date; run scripts/env python scripts/docs.py")
                page.write_text(old.replace(found[1], rows), encoding="utf-8")
            return
    sys.exit(f"no page has the table {head} that begins with {table[0][0]}")


if __name__ == "__main__":
    for head, table in TABLES:
        update(head, table)
