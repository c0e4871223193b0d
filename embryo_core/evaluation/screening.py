"""Screen clinical factors: each one's own link with the outcome, and how much they overlap."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import chi2
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss

from embryo_core.common.arrays import Array
from embryo_core.evaluation.auc import roc_auc

FEWEST = 20


def _univariate(values: Array, labels: Array) -> dict[str, float]:
    standard = ((values - values.mean()) / values.std())[:, None]
    fit = LogisticRegression(C=1e4).fit(standard, labels)
    gain = log_loss(labels, np.full(len(labels), labels.mean())) - log_loss(
        labels, fit.predict_proba(standard)
    )
    return {
        "n": len(labels),
        "odds_ratio_per_sd": float(np.exp(fit.coef_[0, 0])),
        "p": float(chi2.sf(2 * len(labels) * gain, 1)),
        "roc_auc": roc_auc(labels, values),
    }


def screen(factors: Array, labels: Array, names: Sequence[str]) -> dict[str, Any]:
    """A likelihood-ratio test of each factor, its variance inflation, and their correlations."""
    table = pd.DataFrame(factors, columns=list(names))
    usable = [
        n
        for n in names
        if table[n].count() >= FEWEST
        and table[n].nunique() > 1
        and len(set(labels[table[n].notna()])) > 1
    ]
    correlation = table[usable].corr().fillna(0).to_numpy()
    inflation = np.linalg.inv(correlation + 1e-6 * np.eye(len(usable))).diagonal()
    rows = [
        {
            "factor": name,
            **_univariate(table[name].dropna().to_numpy(), labels[table[name].notna()]),
            "variance_inflation": float(vif),
        }
        for name, vif in zip(usable, inflation, strict=True)
    ]
    return {"rows": rows, "correlation": correlation.tolist()}
