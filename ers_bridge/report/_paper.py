"""The figures for a paper: which charts and lines, under which labels and with which limits."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from typing import Any

from ..core import BridgeError, Columns, log, nearest
from ._chart import Axis, Chart
from ._drawing import COLUMN_MM, FORMATS, figure_of, letters_without_font
from ._names import Keys, Names, text_of
from ._sweep_charts import SweepCharts

WIDTHS_MM = (50, 500)

Limits = tuple[float, float] | None


@dataclass(frozen=True)
class Plot:
    """The arguments of `SweepResults.plot`, which describes them."""

    format: str = "pdf"
    width_mm: float = COLUMN_MM
    figures: Sequence[str] = ()
    lines: Mapping[str, Any] = field(default_factory=dict)
    labels: Mapping[Any, str] = field(default_factory=dict)
    xlim: Limits = None
    ylim: Limits = None

    def __post_init__(self) -> None:
        if self.format not in FORMATS:
            raise _refusal(f"the format must be one of {', '.join(FORMATS)}, not {self.format}")
        if not WIDTHS_MM[0] <= self.width_mm <= WIDTHS_MM[1]:
            raise _refusal("the width must be from {} to {} mm".format(*WIDTHS_MM))
        for name, limits in (("xlim", self.xlim), ("ylim", self.ylim)):
            if limits is not None and not _are_limits(limits):
                raise _refusal(f"{name} must be two numbers, the lower first, not {limits}")

    def files(self, index: Mapping[str, Any], tables: Mapping[str, Columns]) -> dict[str, bytes]:
        names = Names(index["keys"], self.labels)
        every = list(SweepCharts(index, tables, self._chosen_keys(index["keys"]), names))
        charts = self._chosen_charts(every)
        charts = [
            replace(
                chart,
                x=self._axis(chart.x, charts[0].x, self.xlim, names),
                y=self._axis(chart.y, charts[0].y, self.ylim, names),
            )
            for chart in charts
        ]
        if charts and (unused := names.unused_labels()):
            hint = nearest(unused[0], names.offered)
            raise _refusal(f"a label is for {unused[0]!r}, which no figure has{hint}")
        if missing := letters_without_font(charts):
            log.warning(
                "no installed font has the letters %s, so the figures show boxes. Install one that"
                " has them, such as the package fonts-noto-cjk or fonts-noto-core, and plot again",
                missing[:20],
            )
        return {
            f"{chart.name}.{self.format}": figure_of(chart, self.format, self.width_mm)
            for chart in charts
        }

    def _axis(self, axis: Axis, first: Axis, limits: Limits, names: Names) -> Axis:
        """With no figure named, limits are for the axes that are like those of the first."""
        if limits is not None and (self.figures or axis.label == first.label):
            axis = axis._replace(limits=(float(limits[0]), float(limits[1])))
        return axis._replace(label=names.text(axis.label))

    def _chosen_keys(self, keys: Keys) -> Keys:
        chosen, names = dict(keys), Names(keys)
        swept = [key for key in keys if key != "seed"]
        for key, wanted in self.lines.items():
            if key not in swept:
                others = ", ".join(swept) or "none"
                raise _refusal(f"lines cannot be chosen by {key}; the swept keys are: {others}")
            known = {names.value(key, value): value for value in keys[key]}
            known |= {text_of(value): value for value in keys[key]}
            texts = list(map(text_of, wanted if isinstance(wanted, (list, tuple)) else [wanted]))
            if not texts or not known.keys() >= set(texts):
                values = ", ".join(map(text_of, keys[key]))
                raise _refusal(f"the lines of {key} must be among {values}, not {texts}")
            chosen[key] = list(dict.fromkeys(known[text] for text in texts))
        return chosen

    def _chosen_charts(self, charts: Sequence[Chart]) -> list[Chart]:
        """A figure's name also stands for its numbered panels."""
        chosen: dict[str, Chart] = {}
        for pattern in [self.figures] if isinstance(self.figures, str) else self.figures:
            found = {
                chart.name: chart
                for chart in charts
                if fnmatchcase(chart.name, pattern) or fnmatchcase(chart.name, f"{pattern}_[0-9]")
            }
            if not found:
                known = ", ".join(chart.name for chart in charts) or "none"
                raise _refusal(f"no figure is called {pattern}; the figures are: {known}")
            chosen |= found
        return list(chosen.values() or charts)


def _are_limits(limits: Any) -> bool:
    try:
        low, high = map(float, limits)
    except (TypeError, ValueError):
        return False
    return -math.inf < low < high < math.inf


def _refusal(problem: str) -> BridgeError:
    return BridgeError("parameter", problem)
