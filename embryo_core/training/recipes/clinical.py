"""The clinical factors alone."""

from embryo_core.models.card import FACTORS
from embryo_core.records.words import CLINICAL
from embryo_core.training.data.cases import Cases
from embryo_core.training.estimators.curves import Curves
from embryo_core.training.estimators.fitting import Fitted, Run, tensor
from embryo_core.training.estimators.joint import fit_joint


def fit(cases: Cases, run: Run) -> dict[str, Fitted]:
    return {CLINICAL: fit_joint(cases, run, own=FACTORS, encode=factor_curves(cases, run))}


def factor_curves(cases: Cases, run: Run) -> Curves:
    if run.settings.refit_curves:
        return Curves().refit(tensor(cases.as_scored(FACTORS)), tensor(cases.labels))
    return Curves()
