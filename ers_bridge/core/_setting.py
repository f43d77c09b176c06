"""One row of a table of settings, and the check of a value against it."""

import functools
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, fields, replace
from fractions import Fraction
from pathlib import Path
from typing import Any, ClassVar

from ._errors import BridgeError
from ._validation import JSON_TYPES, problems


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
    is_path: bool = False  # or a list of paths, or a mapping to them

    @property
    def kind(self) -> type:
        return float if self.default is None else type(self.default)

    @property
    def option(self) -> str:
        return self.flag or "--" + self.name.replace("_", "-")

    @property
    def description(self) -> str:
        unit = f" In {self.unit}." if self.unit else ""
        choices = f" One of {', '.join(map(str, self.choices))}." if self.choices else ""
        return self.help + unit + choices

    def checked(self, value: Any) -> Any:
        """Return the value in the setting's type, or raise BridgeError. None is the default."""
        if value is None:
            return self.default
        if self.kind is float and not isinstance(value, bool):
            value = as_number(value)
        elif self.kind is list and isinstance(value, (str, tuple)):
            value = [value] if isinstance(value, str) else list(value)
        if type(value) is self.kind and value == self.default:
            return value
        if faults := problems(value, self.schema, self.name):
            raise BridgeError("parameter", f"the parameter {faults[0]}")
        if self.kind is list:  # ROS cannot pass an empty list, so people write [""]
            return [item for item in value if item != ""]
        return int(value) if self.kind is int and not self.shape else value

    @functools.cached_property
    def schema(self) -> dict[str, Any]:
        """The JSON Schema of its key in a scenario."""
        if self.shape:
            return dict(self.shape)
        found: dict[str, Any] = {"type": JSON_TYPES[self.kind]}
        if self.default in (None, ""):
            found["default"] = None  # so a scenario may leave it empty
        if self.kind is list:
            found["items"] = {"type": "string"}
        if self.limits:
            found |= {"minimum": self.limits[0], "maximum": self.limits[1], "unit": self.unit}
        return found | ({"enum": list(self.choices)} if self.choices else {})

    def refusal(self, reason: str) -> BridgeError:
        return BridgeError("parameter", f"the parameter {self.name} {reason}")


def as_number(value: Any) -> Any:
    """Return a float, also for a text such as 1/30. What is no number stays as it is."""
    with suppress(ArithmeticError, TypeError, ValueError):
        return float(Fraction(value) if isinstance(value, str) else value)
    return value


def located(path: str, folder: Path) -> str:
    return str((folder / Path(path).expanduser()).resolve())


def map_texts(value: Any, change: Callable[[str], str]) -> Any:
    """Return a copy with each text changed, also in lists and among the values of mappings."""
    if isinstance(value, dict):
        return {key: map_texts(item, change) for key, item in value.items()}
    if isinstance(value, list):
        return [map_texts(item, change) for item in value]
    return change(value) if isinstance(value, str) and value else value


def setting(default: Any, text: str, where: str = "node", **more: Any) -> Any:
    """Declare a field of a dataclass as a setting."""
    return field(default=None, metadata={"row": Setting("", default, text, where, **more)})


class SettingsTable:
    """The base of a frozen dataclass of settings. One that is missing or None has its default."""

    __dataclass_fields__: ClassVar[dict[str, Any]]

    @classmethod
    @functools.cache
    def rows(cls) -> dict[str, Setting]:
        return {key.name: replace(key.metadata["row"], name=key.name) for key in fields(cls)}

    @classmethod
    def located(cls, keys: Mapping[str, Any], folder: Path) -> dict[str, Any]:
        """Return these keys, with the paths among them made absolute."""
        locate = functools.partial(located, folder=folder)
        return {
            key: map_texts(value, locate) if cls.rows()[key].is_path else value
            for key, value in keys.items()
        }

    def __post_init__(self) -> None:
        for name, row in self.rows().items():
            object.__setattr__(self, name, row.checked(getattr(self, name)))
