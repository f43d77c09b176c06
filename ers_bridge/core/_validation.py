"""Validates with jsonschema, and words what is wrong. Every setting and scenario comes here."""

from __future__ import annotations

import difflib
import functools
import math
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

Schema = Mapping[str, Any]

JSON_TYPES = {bool: "boolean", int: "integer", float: "number", str: "string", list: "array"}
_TYPE_NAMES = {
    "object": "a mapping of keys to values",
    "array": "a list",
    "string": "text",
    "number": "a number",
    "integer": "an integer",
    "boolean": "true or false",
}


def problems(value: Any, schema: Schema, name: str = "") -> list[str]:
    """Return a sentence for each fault. Each begins with the dotted key, counted from `name`."""
    errors = _validator()(schema).iter_errors(value)
    # A misspelt key comes first, because it also makes the right one missing.
    ordered = sorted(errors, key=lambda error: error.validator != "additionalProperties")
    return list(dict.fromkeys(line for error in ordered for line in _explain(error, name, schema)))


def nearest(word: str, names: Iterable[str], prefix: str = "") -> str:
    """Return a question that names the most similar name, or nothing if none is similar."""
    found = difflib.get_close_matches(word, list(names), 1)
    return f"; did you mean {prefix}{found[0]}?" if found else ""


@functools.cache
def _validator() -> Any:
    """jsonschema is slow to import, and a command with only defaults does not need it."""
    from jsonschema import Draft7Validator, validators

    def is_number(checker: object, value: Any) -> bool:
        return type(value) is int or (isinstance(value, float) and not math.isnan(value))

    types = Draft7Validator.TYPE_CHECKER.redefine("number", is_number)  # NaN would pass any limit
    return validators.extend(Draft7Validator, type_checker=types)  # type: ignore[no-untyped-call]


def _explain(error: Any, name: str, root: Schema) -> Iterator[str]:
    path = ".".join(map(str, [name, *error.absolute_path])).lstrip(".")
    inside = f"{path}." if path else ""
    schema, value = error.schema, error.instance
    if error.validator == "additionalProperties":
        for key in value:
            if key not in schema["properties"]:
                yield f"{inside}{key} is no key{_suggestion(key, inside, schema, root)}"
    elif error.validator == "required":
        yield from (f"{inside}{key} is missing" for key in schema["required"] if key not in value)
    elif value is None:
        yield f"{path} has no value"
    else:
        hint = nearest(value, map(str, schema.get("enum", ()))) if isinstance(value, str) else ""
        yield f"{path} must be {_wanted(error.validator, schema)}, not {value!r:.80}{hint}"


def _wanted(keyword: str, schema: Schema) -> str:
    """For any other keyword than these, the schema must have a description."""
    if keyword == "type":
        return _TYPE_NAMES[schema["type"]]
    if keyword in ("minimum", "maximum"):
        low, high = schema.get("minimum", -math.inf), schema.get("maximum", math.inf)
        return f"from {low:g} to {high:g} {schema.get('unit', '')}".rstrip()
    if keyword in ("minItems", "maxItems"):
        return str(schema.get("description", "[XMIN, YMIN, XMAX, YMAX]"))
    return schema.get("description") or f"one of {', '.join(map(str, schema['enum']))}"


def _suggestion(key: str, inside: str, schema: Schema, root: Schema) -> str:
    for section, keys in root.get("properties", {}).items():
        if key in keys.get("properties", ()):
            return f"; did you mean {section}.{key}?"
    known = schema["properties"]
    return nearest(key, known, inside) or f"; the keys there are {', '.join(known)}"
