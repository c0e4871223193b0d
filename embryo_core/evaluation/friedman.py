"""Compare recipes that ran on the same folds."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy import stats


@dataclass(frozen=True)
class Friedman:
    p: float
    ranks: dict[str, float]
    """Average ranks; 1 is best."""
    pairs: dict[tuple[str, str], float]
    """Unadjusted p-values from the difference in average rank, as in Turki & Wei."""


def friedman(runs: Mapping[str, Sequence[float]]) -> Friedman:
    """`runs` holds each recipe's figure in each run; higher is better."""
    table = np.array(list(runs.values()), float)
    recipes, count = table.shape
    ranks = dict(zip(runs, stats.rankdata(-table, axis=0).mean(1).tolist(), strict=True))
    error = np.sqrt(recipes * (recipes + 1) / (6 * count))
    pairs = {
        (a, b): float(2 * stats.norm.sf(abs(ranks[a] - ranks[b]) / error))
        for a, b in combinations(runs, 2)
    }
    # With two recipes the test is that of the one pair.
    p = stats.friedmanchisquare(*table).pvalue if recipes > 2 else next(iter(pairs.values()))
    return Friedman(float(np.nan_to_num(p, nan=1)), ranks, pairs)
