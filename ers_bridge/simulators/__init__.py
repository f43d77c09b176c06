"""Finds, builds for and starts the simulators that users install: OMNeT++'s, and their own."""

from ._external import External as External
from ._inet import Inet as Inet
from ._install import FRAMEWORKS as FRAMEWORKS, Install as Install
from ._simu5g import Simu5g as Simu5g
from ._veins import Veins as Veins
