"""How training reports to whoever is waiting for it."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from embryo_core.common.progress import Progress, unwatched
from embryo_core.records.words import Slot

TRAINING = "Training"

Curve = dict[str, list[float]]
"""Figures by epoch, under the three names below. Cards and jobs store them."""
TRAINING_LOSS = "training"
VALIDATION_LOSS = "validation"
TRAINING_ACCURACY = "training_accuracy"

ShowCurve = Callable[[Slot, Curve], None]


def _show_nothing(slot: Slot, curve: Curve) -> None:
    pass


@dataclass(frozen=True)
class TrainingProgress:
    """Either function may raise, to cancel the training."""

    progress: Progress = unwatched
    curve: ShowCurve = _show_nothing
    """Called after each epoch, with the learning curve so far."""

    def about(self, what: str) -> "TrainingProgress":
        """For one of several steps, whose tasks would otherwise read the same."""

        def report(task: str, done: int, total: int) -> None:
            self.progress(f"{task} ({what})", done, total)

        return replace(self, progress=report)

    def curves_only(self) -> "TrainingProgress":
        """For one of many small steps, which the caller counts itself."""
        return replace(self, progress=unwatched)
