"""Screen clinical factors: each one's own link with the outcome, and how much they overlap."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.stats import chi2
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss

from embryo_core.common.arrays import Array
from embryo_core.evaluation.auc import roc_auc

FEWEST_VALUES = 20
# scikit-learn's C. So high a one is all but no penalty.
INVERSE_PENALTY = 1e4
# Lets the correlations be inverted when one factor is a copy of another.
RIDGE = 1e-6


class ScreenedFactor(NamedTuple):
    factor: str
    n: int
    odds_ratio_per_sd: float
    p: float
    """Of the likelihood-ratio test against no link."""
    roc_auc: float
    variance_inflation: float


class Screening(NamedTuple):
    rows: list[ScreenedFactor]
    correlation: list[list[float]]
    """[rows, rows]."""


def screen(factors: Array, labels: Array, names: Sequence[str]) -> Screening:
    """Screen the columns of `factors` [embryos, names], which is NaN where a value is missing.

    A factor with too few values, or with only one value or outcome, is left out.
    """
    table = pd.DataFrame(factors, columns=list(names))
    usable = [name for name in names if _can_be_tested(table[name], labels)]
    correlation = table[usable].corr().fillna(0).to_numpy()
    inflations = np.linalg.inv(correlation + RIDGE * np.eye(len(usable))).diagonal()
    rows = []
    for name, inflation in zip(usable, inflations.tolist(), strict=True):
        values = table[name].to_numpy()
        known = ~np.isnan(values)
        rows.append(_screened(name, values[known], labels[known], inflation))
    return Screening(rows, correlation.tolist())


def _can_be_tested(values: pd.Series, labels: Array) -> bool:
    has_both_outcomes = len(set(labels[values.notna()])) > 1
    return values.count() >= FEWEST_VALUES and values.nunique() > 1 and has_both_outcomes


def _screened(name: str, values: Array, labels: Array, inflation: float) -> ScreenedFactor:
    standard = ((values - values.mean()) / values.std())[:, None]
    regression = LogisticRegression(C=INVERSE_PENALTY).fit(standard, labels)
    loss_without = log_loss(labels, np.full(len(labels), labels.mean()))
    loss_with = log_loss(labels, regression.predict_proba(standard))
    return ScreenedFactor(
        factor=name,
        n=len(labels),
        odds_ratio_per_sd=float(np.exp(regression.coef_[0, 0])),
        p=float(chi2.sf(2 * len(labels) * (loss_without - loss_with), df=1)),
        roc_auc=roc_auc(labels, values),
        variance_inflation=inflation,
    )
