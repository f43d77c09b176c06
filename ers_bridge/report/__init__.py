"""Turns a recording into one HTML page. Private: the interface is `ers-bridge report`."""

from ._file import write_report as write_report
