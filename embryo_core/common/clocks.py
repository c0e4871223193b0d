"""Tell how long ago something was, although the computer's clock may have been set since."""

import time
from typing import NamedTuple, Self


class Instant(NamedTuple):
    """By two clocks, in seconds."""

    clock: float
    """The time of day, which people and time servers set."""
    uptime: float
    """Nobody can set it, but it begins again with the computer, and may stand still in sleep."""

    @classmethod
    def now(cls) -> Self:
        return cls(time.time(), time.monotonic())

    def seconds_since(self, earlier: "Instant") -> float:
        """By whichever clock has moved more, so one that was set back holds nothing up.

        >>> Instant(clock=400, uptime=80).seconds_since(Instant(clock=9000, uptime=50))
        30
        """
        has_restarted = self.uptime < earlier.uptime
        running = self.uptime if has_restarted else self.uptime - earlier.uptime
        return max(self.clock - earlier.clock, running)
