"""The wire protocol: frames and sessions with no I/O, and the TCP server and client on top."""

from ..core import BridgeError
from ._client import StepClient
from ._frames import TOKEN_VARIABLE as TOKEN_VARIABLE, framed as framed, json_frame as json_frame
from ._remote_radio import RemoteRadio as RemoteRadio
from ._server import Server as Server, read_token as read_token
from ._session import Session as Session, State as State
from ._step_timing import StepTiming as StepTiming
from ._turns import Frame as Frame

__all__ = ["BridgeError", "StepClient"]
