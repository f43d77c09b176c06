"""One row of a table of settings, and the check of a value against it."""

import functools
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, fields, replace
from fractions import Fraction
from typing import Any, ClassVar

from ._errors import BridgeError

_KINDS = {
    bool: "true or false",
    int: "an integer",
    float: "a number",
    str: "text",
    list: "a list of texts",
}
_JSON_TYPES = {bool: "boolean", int: "integer", float: "number", str: "string", list: "array"}


@dataclass(frozen=True)
class Setting:
    """Its type is that of its default. A list holds texts, and None means an optional number.

    `where` names the groups that offer it; the table of settings lists them.
    """

    name: str
    default: Any
    help: str
    where: str = "node"
    unit: str = ""
    limits: tuple[float, float] | None = None
    choices: Sequence[Any] = ()
    flag: str = ""  # if it is not the name with dashes
    metavar: str = ""
    node_default: Any = None  # if the node's differs
    shape: Mapping[str, Any] | None = None  # a JSON Schema, for what is no number, text or texts

    @property
    def kind(self) -> type:
        return float if self.default is None else type(self.default)

    @property
    def option(self) -> str:
        return self.flag or "--" + self.name.replace("_", "-")

    @property
    def description(self) -> str:
        unit = f" In {self.unit}." if self.unit else ""
        return self.help + unit + (f" One of {self._listed}." if self.choices else "")

    @property
    def _listed(self) -> str:
        return ", ".join(map(str, self.choices))

    def checked(self, value: Any) -> Any:
        """Return the value in the setting's type, or raise BridgeError. None is the default."""
        kind: Any = self.kind
        if value is None:
            return self.default
        if self.shape:
            return value  # the scenario's schema has checked it
        if kind is float and not isinstance(value, bool):
            with suppress(ArithmeticError, TypeError, ValueError):
                value = float(Fraction(value) if isinstance(value, str) else value)  # as in 1/30
        elif kind is list and isinstance(value, (str, tuple)):
            value = [value] if isinstance(value, str) else list(value)
        if type(value) is not kind or (kind is list and any(type(v) is not str for v in value)):
            raise self.refusal(f"must be {_KINDS[kind]}, not {value!r}")
        if self.limits and not self.limits[0] <= value <= self.limits[1]:
            low, high = self.limits
            raise self.refusal(
                f"must be from {low:g} to {high:g}{self.unit and ' '}{self.unit}, not {value}"
            )
        if self.choices and value not in self.choices:
            raise self.refusal(f"must be one of {self._listed}, not {value!r}")
        # ROS cannot pass an empty list, so people write [""].
        return [text for text in value if text] if kind is list else value

    @property
    def schema(self) -> dict[str, Any]:
        """The JSON Schema of its key in a scenario."""
        if self.shape:
            return dict(self.shape)
        found: dict[str, Any] = {"type": _JSON_TYPES[self.kind]}
        if self.default in (None, ""):
            found["default"] = None  # so a scenario may leave it empty
        if self.kind is list:
            found["items"] = {"type": "string"}
        if self.limits:
            found["minimum"], found["maximum"] = self.limits
        return found | ({"enum": list(self.choices)} if self.choices else {})

    def refusal(self, reason: str) -> BridgeError:
        return BridgeError("parameter", f"the parameter {self.name} {reason}")


def setting(default: Any, text: str, where: str = "node", **more: Any) -> Any:
    """Declare a field of a dataclass as a setting."""
    return field(default=None, metadata={"row": Setting("", default, text, where, **more)})


class SettingsTable:
    """The base of a frozen dataclass of settings. One that is missing or None has its default."""

    __dataclass_fields__: ClassVar[dict[str, Any]]

    @classmethod
    @functools.cache
    def rows(cls) -> dict[str, Setting]:
        return {one.name: replace(one.metadata["row"], name=one.name) for one in fields(cls)}

    def __post_init__(self) -> None:
        for name, row in self.rows().items():
            object.__setattr__(self, name, row.checked(getattr(self, name)))
