"""JSON as bytes. orjson is quicker, but rosdep has it only from pip, so the node can do without."""

import base64
import json
from enum import Enum
from functools import partial
from typing import Any

import numpy as np

try:
    import orjson
except ImportError:
    orjson = None  # type: ignore[assignment]


def dump_json(value: object) -> bytes:
    """Return compact UTF-8. NaN becomes null, bytes base64, and an unknown object its text.

    Integers, texts and lists of them have the same bytes with either library, as fingerprints need.
    """
    if orjson:
        return orjson.dumps(value, _plain, orjson.OPT_SERIALIZE_NUMPY)
    dumps = partial(json.dumps, ensure_ascii=False, separators=(",", ":"), default=_plain)
    try:
        return dumps(value, allow_nan=False).encode()
    except ValueError:
        return dumps(json.loads(dumps(value), parse_constant=lambda name: None)).encode()


def load_json(data: bytes | str) -> Any:
    """Raise ValueError for anything but strict JSON in UTF-8."""
    if orjson:
        return orjson.loads(data)
    text = data if isinstance(data, str) else data.decode()
    try:
        value = json.loads(text, parse_constant=int)  # int() refuses NaN and Infinity
    except RecursionError:
        raise ValueError("it is nested too deeply") from None
    if "\\u" in text:
        dump_json(value)  # refuses half a surrogate pair
    return value


def _plain(value: object) -> object:
    if isinstance(value, bytes):
        return base64.b64encode(value).decode()
    if isinstance(value, np.float32):
        return float(str(value))  # 4.7, and not 4.699999809265137
    if isinstance(value, (np.ndarray, np.generic)):
        return value.tolist()
    if isinstance(value, Enum):
        return value.value
    return list(value) if isinstance(value, tuple) else str(value)
