"""Middle and late layers of two frozen networks, at a higher resolution, under one ridge."""

from embryo_core.training.data.cases import Cases
from embryo_core.training.estimators.fitting import Heads, Run
from embryo_core.training.estimators.ridge import fit_ridge


def fit(cases: Cases, run: Run) -> Heads:
    return {cases.latest_slot: fit_ridge(cases, cases.labels, run)}
