"""Declares a node's parameters from a table, and refuses bad values with the reason."""

from __future__ import annotations

import difflib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from rcl_interfaces.msg import FloatingPointRange, IntegerRange, ParameterDescriptor
from rclpy.node import Node

from ..core import BridgeError, log

_KINDS = {
    bool: "true or false",
    int: "an integer",
    float: "a number",
    str: "text",
    list: "a list of texts",
}


@dataclass(frozen=True)
class Parameter:
    """The default gives the type. A list is one of texts."""

    name: str
    default: Any
    description: str
    limits: tuple[float, float] | None = None
    choices: Sequence[str] = ()

    def checked(self, value: Any) -> Any:
        kind = type(self.default)
        if kind is float and type(value) in (int, str):
            with suppress(ArithmeticError, ValueError):
                value = float(Fraction(value))  # such as 1/30
        elif kind is list and type(value) is str:
            value = [value]
        if type(value) is not kind or (kind is list and any(type(v) is not str for v in value)):
            raise self.refusal(f"must be {_KINDS[kind]}, not {value!r}")
        if self.limits and not self.limits[0] <= value <= self.limits[1]:
            raise self.refusal(f"must be from {self.limits[0]} to {self.limits[1]}, not {value}")
        if self.choices and value not in self.choices:
            raise self.refusal(f"must be one of {', '.join(self.choices)}, not {value!r}")
        # ROS cannot pass an empty list, so people write [""].
        return [text for text in value if text] if kind is list else value

    def refusal(self, reason: str) -> BridgeError:
        return BridgeError("parameter", f"the parameter {self.name} {reason}")

    def descriptor(self) -> ParameterDescriptor:
        descriptor = ParameterDescriptor(description=self.description, read_only=True)
        if self.choices:
            descriptor.additional_constraints = f"one of {', '.join(self.choices)}"
        if self.limits and type(self.default) is int:
            low, high = self.limits
            descriptor.integer_range = [IntegerRange(from_value=low, to_value=high, step=1)]
        elif self.limits:
            low, high = map(float, self.limits)
            descriptor.floating_point_range = [FloatingPointRange(from_value=low, to_value=high)]
        return descriptor


class ConfiguredNode(Node):
    """Has the checked values of its parameters in `settings`. They are read once, at the start."""

    def __init__(self, name: str, parameters: Sequence[Parameter]) -> None:
        # Declaring whatever was given is the one way to see it, and so to catch a misspelt name.
        super().__init__(name, automatically_declare_parameters_from_overrides=True)
        given = {name: found.value for name, found in self.get_parameters_by_prefix("").items()}
        self.settings: dict[str, Any] = {}
        for parameter in parameters:
            if parameter.name in given:
                self.undeclare_parameter(parameter.name)
            value = given.pop(parameter.name, None)
            value = parameter.checked(parameter.default if value is None else value)
            self.settings[parameter.name] = value
            self.declare_parameter(
                parameter.name,
                [""] if value == [] else value,
                parameter.descriptor(),
                ignore_override=True,
            )
        for unknown in sorted(given.keys() - {"use_sim_time", "start_type_description_service"}):
            near = difflib.get_close_matches(unknown, list(self.settings), 1)
            hint = f"; did you mean {near[0]}?" if near else ""
            log.warning("there is no parameter %s, so it is ignored%s", unknown, hint)
