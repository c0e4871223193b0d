"""Turki & Wei 2022: the small network, boosted on the cases that most so far got wrong."""

import numpy as np

from embryo_core.common.arrays import Array
from embryo_core.training.data.cases import Cases
from embryo_core.training.estimators.boosting import fit_boosted
from embryo_core.training.estimators.fitting import Heads, Run
from embryo_core.training.recipes import dl


def fit(cases: Cases, run: Run) -> Heads:
    return {cases.latest_slot: fit_boosted(cases, run, dl.fit_for, verdict)}


def verdict(was_right: Array) -> Array:
    """[cases]: the majority of [networks, cases]. A tie is 0, and leaves the weight as it is."""
    return np.asarray(np.sign(was_right.sum(0)))
