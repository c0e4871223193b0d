"""How well each score discriminates in each age band: Table 2 of Miyagi et al. 2020."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from embryo_core.evaluation.metrics import confusion_figures, corner_cut_off
from embryo_core.reports.figures.style import NAMES, Rows
from embryo_core.reports.tested import Tested

FEWEST_OF_EACH_OUTCOME = 3


def discrimination_by_age(tested: Tested, scores: Sequence[str]) -> Rows:
    """As in the paper, each row's cut-off is chosen on that row's own embryos."""
    rows = []
    for score in scores:
        scored = tested.having(score)
        for ages, group in ({"all ages": scored} | scored.by_age_band()).items():
            if np.bincount(group.labels, minlength=2).min() >= FEWEST_OF_EACH_OUTCOME:
                rows.append({"model": NAMES[score], "age": ages, **_figures(group, score)})
    return rows


def _figures(group: Tested, score: str) -> dict[str, Any]:
    scores = group.values(score)
    cut_off = corner_cut_off(group.labels, scores)
    confusion = confusion_figures(group.labels, scores >= cut_off)
    return {
        **group.auc(score)._asdict(),
        "accuracy": confusion.accuracy,
        "sensitivity": confusion.sensitivity,
        "specificity": confusion.specificity,
        "ppv": confusion.ppv,
        "npv": confusion.npv,
        "youden_j": confusion.youden_j,
        "cut_off": cut_off,
    }
