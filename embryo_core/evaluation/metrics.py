"""Figures for yes-or-no and graded predictions. Every array is [embryos]."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from sklearn import metrics

from embryo_core.common.arrays import Array
from embryo_core.evaluation.auc import auc_interval, roc_auc
from embryo_core.models.figures import ClassFigures, ScoreFigures


class Confusion(NamedTuple):
    """What follows from a two-by-two table, not yet rounded. A share of nothing is NaN."""

    accuracy: float
    balanced_accuracy: float
    sensitivity: float
    specificity: float
    ppv: float
    npv: float
    youden_j: float
    g_mean: float
    f1: float
    f1_negative: float


def corner_cut_off(labels: Array, scores: Array) -> float:
    """The cut-off nearest the ROC's top-left corner, halfway between two scores."""
    false_rate, true_rate, cut_offs = metrics.roc_curve(labels, scores, drop_intermediate=False)
    # The curve's first point calls nothing positive, and its cut-off is infinite.
    best = 1 + int(np.hypot(false_rate, 1 - true_rate)[1:].argmin())
    return float(cut_offs[best : best + 2].mean())


def confusion_figures(labels: Array, called: Array) -> Confusion:
    """How well the calls of yes or no match the labels.

    >>> confusion_figures(np.array([0, 0, 1, 1]), np.array([False, True, True, True])).specificity
    0.5
    """
    tn, fp, fn, tp = np.bincount(2 * labels.astype(int) + called, minlength=4)
    sensitivity = _share(tp, tp + fn)
    specificity = _share(tn, tn + fp)
    return Confusion(
        accuracy=_share(tp + tn, len(labels)),
        balanced_accuracy=(sensitivity + specificity) / 2,
        sensitivity=sensitivity,
        specificity=specificity,
        ppv=_share(tp, tp + fp),
        npv=_share(tn, tn + fn),
        youden_j=sensitivity + specificity - 1,
        g_mean=float(np.sqrt(sensitivity * specificity)),
        f1=_share(2 * tp, 2 * tp + fp + fn),
        f1_negative=_share(2 * tn, 2 * tn + fp + fn),
    )


def figures_at_cut_off(
    labels: Array, scores: Array, patients: Array, cut_off: float
) -> ScoreFigures:
    """A finished model's figures on another dataset, which must have both outcomes."""
    confusion = confusion_figures(labels, scores >= cut_off)
    return score_figures(labels, scores, patients, confusion, cut_off, out_of_fold=False)


def score_figures(
    labels: Array,
    scores: Array,
    patients: Array,
    confusion: Confusion,
    cut_off: float,
    *,
    out_of_fold: bool,
    roc_auc_by_fold: Sequence[float] = (),
    roc_auc_by_head: Sequence[float] = (),
) -> ScoreFigures:
    """The figures that need no cut-off, together with those that were found at one."""
    return ScoreFigures(
        **confusion._asdict(),
        roc_auc=roc_auc(labels, scores),
        n=len(labels),
        positives=int(labels.sum()),
        patients=len(np.unique(patients)),
        roc_auc_ci=auc_interval(labels, scores, patients, out_of_fold),
        average_precision=float(metrics.average_precision_score(labels, scores)),
        brier=float(np.mean((scores - labels) ** 2)),
        brier_of_base_rate=float(labels.var()),
        mean_score=float(scores.mean()),
        observed_rate=float(labels.mean()),
        roc_auc_by_fold=list(roc_auc_by_fold),
        roc_auc_by_head=list(roc_auc_by_head),
        cut_off=cut_off,
    )


def class_figures(truth: Array, called: Array, count: int, ordered: bool) -> ClassFigures:
    """For class numbers below `count`. Grades are `ordered`, and stages are not."""
    classes = np.arange(count)

    def kappa(weights: str | None) -> float:
        return float(metrics.cohen_kappa_score(truth, called, labels=classes, weights=weights))

    mean_recall = metrics.recall_score(truth, called, labels=np.unique(truth), average="macro")
    return ClassFigures(
        n=len(truth),
        accuracy=float(metrics.accuracy_score(truth, called)),
        balanced_accuracy=float(mean_recall),
        kappa=kappa(None),
        weighted_kappa=kappa("quadratic") if ordered else None,
        confusion=metrics.confusion_matrix(truth, called, labels=classes).tolist(),
    )


def _share(part: float, whole: float) -> float:
    return float(part / whole) if whole else float("nan")
