"""The combinations that a scenario's `sweep` asks for."""

from __future__ import annotations

import copy
import itertools
import json
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from ..core import BridgeError, log
from ..scenario import (
    Document,
    Given,
    Scenario,
    ScenarioError,
    check,
    nearest,
    plain,
    plain_value,
    scenario_of,
    set_key,
    start_of,
    with_warm_up,
)

Value = str | float | bool
Values = Mapping[str, Value]  # by swept key

SEED, CASE = "seed", "case"
_MOST_RUNS = 100_000


@dataclass(frozen=True, eq=False)
class Combination:
    """One value of each swept key but the seed."""

    values: Values
    scenario: Scenario


@dataclass(frozen=True)
class Plan:
    keys: Mapping[str, Sequence[Value]]
    combinations: Sequence[Combination]
    baseline: Values  # what a combination's values are replaced with, to give its baseline

    def runs(self) -> Iterator[tuple[Combination, Values, Scenario]]:
        for combination in self.combinations:
            if SEED not in self.keys:
                yield combination, combination.values, combination.scenario
            for seed in self.keys.get(SEED, ()):
                values = {
                    key: seed if key == SEED else combination.values[key] for key in self.keys
                }
                settings = replace(combination.scenario.settings, seed=int(seed))
                yield combination, values, replace(combination.scenario, settings=settings)


def describe(values: Values) -> str:
    return ", ".join(f"{key}={value}" for key, value in values.items()) or "the scenario"


def plan_sweep(
    given: Given | Sequence[Given],
    changes: Mapping[str, Any] | None = None,
    baseline: Mapping[str, Any] | None = None,
) -> Plan:
    """Return the plan of a scenario's sweep. A key that `changes` sets is no longer swept."""
    document, folder, name = start_of(given)
    changes = dict(changes or {})
    swept = {key: changes.pop(key) for key in list(changes) if key.partition(".")[0] == "sweep"}
    axes = dict(_axes(swept.pop("sweep", None) or document.pop("sweep", {}), ""))
    axes |= _axes({key.partition(".")[2]: value for key, value in swept.items()}, "")
    for key in axes.keys() & changes.keys():
        log.info("%s is set, and so is not swept", key)
        del axes[key]
    if (count := math.prod(map(len, axes.values()))) > _MOST_RUNS:
        raise ScenarioError(f"{name}the sweep has {count:,} runs; the most is {_MOST_RUNS:,}")
    for choice in axes.get(SEED, {}).values():
        check(plain(choice))
    for key, value in changes.items():
        set_key(document, key, value)

    scenarios, settings = [], []
    others = {key: axis for key, axis in axes.items() if key != SEED}
    for labels in itertools.product(*others.values()):
        values = dict(zip(others, labels, strict=True))
        own: Document = {}
        for key, label in values.items():
            if both := own.keys() & others[key][label].keys():
                raise ScenarioError(f"{name}{both.pop()} is swept, and is also in a case")
            own |= others[key][label]
        # A whole section is set before the keys inside it.
        own = dict(sorted(own.items(), key=lambda pair: pair[0].count(".")))
        try:
            scenarios.append(scenario_of(copy.deepcopy(document), copy.deepcopy(own), folder))
        except BridgeError as error:
            raise ScenarioError(f"{name}with {describe(values)}: {error}") from None
        settings.append(values)
    combinations = list(map(Combination, settings, with_warm_up(scenarios)))
    keys = {key: list(axis) for key, axis in axes.items()}
    return Plan(keys, combinations, _baseline(keys, baseline or {}))


def _axes(sweep: Any, prefix: str) -> Iterator[tuple[str, dict[Value, Document]]]:
    """Yield each swept key, with the changes that each of its values stands for."""
    if not isinstance(sweep, Mapping):
        raise ScenarioError("sweep must map keys to lists, as in `seed: [1, 2, 3]`")
    for name, choices in sweep.items():
        if (key := f"{prefix}{name}") == CASE:
            yield key, _cases(choices)
        elif isinstance(choices, Mapping):
            yield from _axes(choices, f"{key}.")
        elif not (hasattr(choices, "__len__") and len(choices)) or isinstance(choices, str):
            raise ScenarioError(f"sweep.{key} must be a list of values, not {choices!r:.80}")
        elif len(choices) > _MOST_RUNS:
            raise ScenarioError(f"sweep.{key} has more than {_MOST_RUNS:,} values")
        else:
            axis = {_label(key, choice): {key: choice} for choice in choices}
            if len(axis) < len(choices):
                raise ScenarioError(f"sweep.{key} has a value twice")
            yield key, axis


def _cases(cases: Any) -> dict[Value, Document]:
    named = cases.items() if isinstance(cases, Mapping) else ()
    if not (named and all(isinstance(keys or {}, Mapping) for _, keys in named)):
        raise ScenarioError(
            "sweep.case must map names to their keys, as in `fast: {radio.rate_mbps: 18}`"
        )
    return {str(name): {str(k): v for k, v in (keys or {}).items()} for name, keys in named}


def _label(key: str, value: Any) -> Value:
    value = plain_value(key, value)
    if isinstance(value, (str, int, float)):
        return str(value) if isinstance(value, str) else value
    return json.dumps(value, ensure_ascii=False, default=repr)


def _baseline(keys: Mapping[str, Sequence[Value]], given: Mapping[str, Any]) -> Values:
    keys = {key: values for key, values in keys.items() if key != SEED}
    found = {}
    for key, value in given.items():
        if key not in keys:
            raise ScenarioError(f"the baseline's key {key} is not swept{nearest(key, keys)}")
        label = str(value) if key == CASE else _label(key, value)
        if label not in keys[key]:
            choices = ", ".join(map(str, keys[key]))
            raise ScenarioError(f"the baseline's {key} must be one of {choices}, not {label}")
        found[key] = keys[key][keys[key].index(label)]
    return found or {key: values[0] for key, values in keys.items()}
