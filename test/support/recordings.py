"""Recordings of the real session and recorder, with a radio whose every report is written down."""

from collections import defaultdict

from ers_bridge.radio import Packet, RadioReport

from .scripted import run

MS = 10**6


def packet(made_ms, sender, receiver=""):
    """Off the grid of steps, it goes on air exactly 100 ms later."""
    return Packet(made_ms * MS, sender, receiver, "c", b"")


def record(path, script, steps, packets=(), heard=(), unsent=()):
    """`heard` has packet id, receiver and time in ms. `unsent` has packet id and step."""
    reports = defaultdict(lambda: RadioReport([], []))
    for number, receiver, time_ms in heard:
        reports[-(-time_ms // 100)].receptions.append((number, receiver, time_ms * MS, -70.0))
    for number, step in unsent:
        reports[step].unsent.append((number, "queue_full"))
    session = run(script, radio=bool(packets), packets=packets, record=path)
    for step in range(steps):
        session.step(step * 100 * MS, reports[step])
    session.close(reports[steps])
    return path
