"""YAML 1.2, for plain values."""

import io
from typing import Any


def load_yaml(text: str | bytes) -> Any:
    from ruamel.yaml import YAML

    return YAML(typ="safe", pure=True).load(text)


def dump_yaml(value: Any) -> bytes:
    from ruamel.yaml import YAML

    yaml, text = YAML(typ="safe", pure=True), io.BytesIO()
    yaml.representer.sort_base_mapping_type_on_output = False
    yaml.representer.ignore_aliases = lambda data: True
    yaml.width = 2**20  # a line is never folded
    yaml.default_flow_style = False
    yaml.dump(value, text)
    return text.getvalue()
