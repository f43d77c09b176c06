"""Where vehicles come from. Each subpackage is entered through its own `__init__`."""

from ._toy_traffic import ToyTraffic as ToyTraffic
