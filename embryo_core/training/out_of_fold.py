"""What the folds' heads said of the cases that they never saw, and the figures that follow."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from embryo_core.common.arrays import Array
from embryo_core.evaluation.auc import roc_auc
from embryo_core.evaluation.metrics import (
    Confusion,
    class_figures,
    confusion_figures,
    score_figures,
)
from embryo_core.models.figures import ClassFigures, ScoreFigures
from embryo_core.records.words import Slot
from embryo_core.training.data.cases import UNKNOWN, Cases
from embryo_core.training.progress import Curve

# Single members' AUCs are recorded for this many folds, to this many decimals.
MOST_FOLDS_BY_HEAD = 20
DECIMALS_BY_HEAD = 3


@dataclass(frozen=True, kw_only=True)
class FoldResult:
    """One fold's head on its test cases."""

    round: int
    rows: Array
    """[test cases]: their places among all the cases."""
    outputs: Array
    """[test cases, members] of scores, or [test cases, classes] of probabilities."""
    cut_off: float
    """Set in the training fold."""
    curve: Curve
    choices: dict[str, str]
    seconds: float
    """That it took to fit all the fold's heads."""


class FoldFigures(NamedTuple):
    round: int
    confusion: Confusion
    roc_auc: float
    seconds: float


@dataclass
class OutOfFold:
    """One head's results over all folds and rounds."""

    cases: Cases
    folds: list[FoldResult] = field(default_factory=list)

    def scores(self) -> Array:
        """[cases]: each one's score, averaged over rounds. NaN if it was never tested."""
        return self._pooled([fold.outputs.mean(1, keepdims=True) for fold in self.folds])[:, 0]

    def fold_figures(self) -> list[FoldFigures]:
        """Each test fold's figures, at the cut-off that was set in its training fold."""
        figures = []
        for fold in self.folds:
            labels = self.cases.labels[fold.rows]
            scores = fold.outputs.mean(1)
            confusion = confusion_figures(labels, scores >= fold.cut_off)
            auc = roc_auc(labels, scores)
            figures.append(FoldFigures(fold.round, confusion, auc, fold.seconds))
        return figures

    def score_figures(self) -> ScoreFigures:
        """Those at a cut-off are means over the folds. The others are of the pooled scores."""
        scores = self.scores()
        tested = np.isfinite(scores)
        folds = self.fold_figures()
        return score_figures(
            self.cases.labels[tested],
            scores[tested],
            self.cases.patients[tested],
            confusion=mean_confusion(folds),
            cut_off=mean_of_known(fold.cut_off for fold in self.folds),
            out_of_fold=True,
            roc_auc_by_fold=[fold.roc_auc for fold in folds],
            roc_auc_by_head=self._member_aucs(),
        )

    def class_figures(self, slot: Slot) -> ClassFigures:
        """For a head that tells the classes of a slot apart."""
        probabilities = self._pooled([fold.outputs for fold in self.folds])
        truth = self.cases.class_numbers[slot]
        tested = np.isfinite(probabilities[:, 0]) & (truth != UNKNOWN)
        return class_figures(
            truth[tested],
            probabilities[tested].argmax(1),
            count=len(self.cases.classes[slot]),
            ordered=slot is not Slot.STAGE,
        )

    def mean_curve(self) -> Curve:
        """The folds' mean learning curve, as far as every fold ran."""
        mean = {}
        for name in self.folds[0].curve:
            by_fold = [fold.curve[name] for fold in self.folds if name in fold.curve]
            mean[name] = [float(np.mean(epoch)) for epoch in zip(*by_fold, strict=False)]
        return mean

    def _pooled(self, outputs: list[Array]) -> Array:
        """From each fold's [test cases, width] to each case's mean, [cases, width]."""
        total = np.zeros((len(self.cases), outputs[0].shape[1]))
        times_tested = np.zeros((len(self.cases), 1))
        for fold, of_fold in zip(self.folds, outputs, strict=True):
            total[fold.rows] += of_fold
            times_tested[fold.rows] += 1
        with np.errstate(invalid="ignore"):
            return total / times_tested

    def _member_aucs(self) -> list[float]:
        aucs = []
        for fold in self.folds[:MOST_FOLDS_BY_HEAD]:
            aucs += [roc_auc(self.cases.labels[fold.rows], member) for member in fold.outputs.T]
        return [round(auc, DECIMALS_BY_HEAD) for auc in aucs if np.isfinite(auc)]


def mean_confusion(folds: Iterable[FoldFigures]) -> Confusion:
    """Each figure's mean over the folds in which it is defined."""
    by_figure = zip(*(fold.confusion for fold in folds), strict=True)
    return Confusion(*map(mean_of_known, by_figure))


def mean_of_known(values: Iterable[float]) -> float:
    """The mean of those that are not NaN, or NaN if none is left.

    >>> mean_of_known([1, float("nan"), 2])
    1.5
    """
    known = [value for value in values if np.isfinite(value)]
    return float(np.mean(known)) if known else float("nan")
