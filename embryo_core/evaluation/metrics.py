"""Figures for yes-or-no and graded predictions."""

from typing import Any

import numpy as np
from sklearn import metrics

from embryo_core.common.arrays import Array
from embryo_core.evaluation.auc import auc_interval, roc_auc


def corner_cut_off(labels: Array, scores: Array) -> float:
    """The cut-off nearest the ROC's top-left corner, halfway between two scores."""
    false, true, cuts = metrics.roc_curve(labels, scores, drop_intermediate=False)
    best = 1 + int(np.hypot(false, 1 - true)[1:].argmin())
    return float(cuts[best : best + 2].mean())


def _share(part: float, whole: float) -> float:
    return float(part / whole) if whole else float("nan")


def confusion_figures(labels: Array, called: Array) -> dict[str, float]:
    """What follows from the two-by-two table. A share of nothing is NaN."""
    tn, fp, fn, tp = np.bincount(2 * labels.astype(int) + called, minlength=4)
    sensitivity, specificity = _share(tp, tp + fn), _share(tn, tn + fp)
    return {
        "accuracy": _share(tp + tn, len(labels)),
        "balanced_accuracy": (sensitivity + specificity) / 2,
        "sensitivity": sensitivity,
        "specificity": specificity,
        "ppv": _share(tp, tp + fp),
        "npv": _share(tn, tn + fn),
        "youden_j": sensitivity + specificity - 1,
        "g_mean": float(np.sqrt(sensitivity * specificity)),
        "f1": _share(2 * tp, 2 * tp + fp + fn),
        "f1_negative": _share(2 * tn, 2 * tn + fp + fn),
    }


def score_figures(
    labels: Array, scores: Array, patients: Array, out_of_fold: bool
) -> dict[str, Any]:
    """What needs no cut-off."""
    return {
        "n": len(labels),
        "positives": int(labels.sum()),
        "patients": len(np.unique(patients)),
        "roc_auc": roc_auc(labels, scores),
        "roc_auc_ci": list(auc_interval(labels, scores, patients, out_of_fold)),
        "average_precision": float(metrics.average_precision_score(labels, scores)),
        "brier": float(np.mean((scores - labels) ** 2)),
        "brier_of_base_rate": float(labels.var()),
        "mean_score": float(scores.mean()),
        "observed_rate": float(labels.mean()),
    }


def class_figures(truth: Array, called: Array, count: int, ordered: bool) -> dict[str, Any]:
    classes = np.arange(count)
    table = metrics.confusion_matrix(truth, called, labels=classes)
    seen = table.sum(1) > 0
    kappas = {"kappa": None} | ({"weighted_kappa": "quadratic"} if ordered else {})
    return {
        "n": len(truth),
        "accuracy": float(np.mean(truth == called)),
        "balanced_accuracy": float(np.mean(table.diagonal()[seen] / table.sum(1)[seen])),
        **{
            name: float(metrics.cohen_kappa_score(truth, called, labels=classes, weights=weights))
            for name, weights in kappas.items()
        },
        "confusion": table.tolist(),
    }


def rounded(figures: Any) -> Any:
    """Ready for JSON, which has no NaN."""
    if isinstance(figures, dict):
        return {name: rounded(value) for name, value in figures.items()}
    if isinstance(figures, list | tuple):
        return [rounded(value) for value in figures]
    if isinstance(figures, float):
        return None if np.isnan(figures) else float(f"{figures:.5g}")
    return figures
