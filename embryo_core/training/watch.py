"""How training reports to whoever is watching. Either call may raise, to cancel it."""

from collections.abc import Callable
from dataclasses import dataclass

from embryo_core.records.embryo import Progress, unwatched

Curve = dict[str, list[float]]


@dataclass(frozen=True)
class Watch:
    progress: Progress = unwatched
    curve: Callable[[str, Curve], None] = lambda slot, curve: None

    def about(self, what: str) -> "Watch":
        """For one of several steps, whose tasks would otherwise read the same."""
        return Watch(
            lambda task, done, total: self.progress(f"{task} ({what})", done, total), self.curve
        )
