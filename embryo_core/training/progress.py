"""How training reports to whoever is watching. Either call may raise, to cancel it."""

from collections.abc import Callable
from dataclasses import dataclass

from embryo_core.common.progress import Progress, unwatched

Curve = dict[str, list[float]]


@dataclass(frozen=True)
class TrainingProgress:
    progress: Progress = unwatched
    curve: Callable[[str, Curve], None] = lambda slot, curve: None

    def about(self, what: str) -> "TrainingProgress":
        """For one of several steps, whose tasks would otherwise read the same."""
        return TrainingProgress(
            lambda task, done, total: self.progress(f"{task} ({what})", done, total), self.curve
        )
