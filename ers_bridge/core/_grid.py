"""The times of a run's steps."""


class StepGrid:
    """With a timestep such as 1/30 s, times that mean the same are rounded differently.

    `slack_ns` allows for that. It is 0 if the timestep is a whole number of nanoseconds.
    """

    def __init__(self, timestep: float) -> None:
        self.timestep = timestep
        self.timestep_ns = round(timestep * 1e9)
        is_whole = abs(timestep * 1e9 - self.timestep_ns) < 1e-3
        self.slack_ns = 0 if is_whole else min(1000, self.timestep_ns // 100)

    def time_ns(self, step: int) -> int:
        return round(step * self.timestep * 1e9)

    def edge_ns(self, time_ns: int) -> int:
        """Return how near to a step is on its edge. A timer drifts by up to 1 ns in each step."""
        if not self.slack_ns:
            return 0
        return min(self.slack_ns + time_ns // self.timestep_ns, self.timestep_ns // 20)

    def is_on_edge(self, time_ns: int) -> bool:
        if not self.slack_ns:
            return time_ns % self.timestep_ns == 0
        nearest_ns = self.time_ns(round(time_ns / 1e9 / self.timestep))
        return abs(time_ns - nearest_ns) <= self.edge_ns(time_ns)
