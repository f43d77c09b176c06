"""Runs a node as a process: logging, Ctrl-C, and errors as one line."""

from __future__ import annotations

import logging
import math
import signal
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait

import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.logging import get_logger
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions

from ..core import BridgeError, log

_SECONDS_TO_NOTICE_A_SIGNAL = 0.1
# One Ctrl-C can arrive twice: from the terminal, and from `ros2 launch`.
_SECONDS_OF_ONE_SIGNAL = 0.5


class _ToRos(logging.Handler):
    def __init__(self, name: str) -> None:
        super().__init__()
        self.logger = get_logger(name)

    def emit(self, record: logging.LogRecord) -> None:
        text = self.format(record).encode(errors="backslashreplace").decode()
        # rclpy wants each severity logged from a line of its own.
        if record.levelno >= logging.ERROR:
            self.logger.error(text)
        elif record.levelno >= logging.WARNING:
            self.logger.warning(text)
        else:
            self.logger.info(text)


def _idle(node: Node) -> None:
    time.sleep(_SECONDS_TO_NOTICE_A_SIGNAL)


def _spin(executor: SingleThreadedExecutor, stop: threading.Event) -> None:
    while not stop.is_set():
        executor.spin_once()


def run_node(make: Callable[[], Node], name: str, work: Callable[[Node], object] = _idle) -> None:
    """Spin the node in a thread, and call `work` until it is true, or Ctrl-C or SIGTERM comes.

    The node then finishes its work. A second signal abandons that, with a non-zero exit status.
    """
    stop, first_signal = threading.Event(), math.inf

    def on_signal(*_: object) -> None:
        nonlocal first_signal
        first_signal = min(first_signal, time.monotonic())
        if time.monotonic() - first_signal > _SECONDS_OF_ONE_SIGNAL:
            raise KeyboardInterrupt
        stop.set()

    # rclpy's own handlers would shut the context down under the threads that still publish.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, on_signal)
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    handler = _ToRos(name)
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    log.propagate = False
    try:
        node = make()
        handler.logger = node.get_logger()
        executor = SingleThreadedExecutor()
        executor.add_node(node)
        with ThreadPoolExecutor(1, "spin") as thread:
            spinning = thread.submit(_spin, executor, stop)
            try:
                while not (stop.is_set() or spinning.done() or work(node)):
                    pass
            finally:
                stop.set()
                executor.create_task(lambda: None)  # wakes it
                wait([spinning])
                node.destroy_node()
        spinning.result()
    except BridgeError as error:
        log.error("%s", error)
        sys.exit(1)
    except KeyboardInterrupt:
        sys.exit(130)
    finally:
        rclpy.try_shutdown()
