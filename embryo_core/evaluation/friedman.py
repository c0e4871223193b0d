"""Compare recipes that ran on the same folds, by Friedman's test, as Turki & Wei 2022 do."""

from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy import stats


class Pair(NamedTuple):
    first: str
    second: str
    p: float
    """From the two recipes' difference in average rank, and not adjusted."""


class Friedman(NamedTuple):
    p: float
    ranks: dict[str, float]
    """Each recipe's average rank, of which 1 is best."""
    pairs: list[Pair]


def friedman(runs: Mapping[str, Sequence[float]]) -> Friedman:
    """`runs` holds each recipe's figure in each run. Higher is better."""
    table = np.array(list(runs.values()), float)
    recipe_count, run_count = table.shape
    ranks = dict(zip(runs, stats.rankdata(-table, axis=0).mean(1).tolist(), strict=True))
    error = np.sqrt(recipe_count * (recipe_count + 1) / (6 * run_count))
    pairs = [
        Pair(first, second, float(2 * stats.norm.sf(abs(ranks[first] - ranks[second]) / error)))
        for first, second in combinations(runs, 2)
    ]
    # With two recipes the test is that of the one pair.
    p_value = stats.friedmanchisquare(*table).pvalue if recipe_count > 2 else pairs[0].p
    return Friedman(float(np.nan_to_num(p_value, nan=1)), ranks, pairs)
