"""The clinical factors alone."""

from embryo_core.models.inputs import FACTORS
from embryo_core.records.words import Slot
from embryo_core.training.data.cases import Cases
from embryo_core.training.estimators.curves import factor_curves
from embryo_core.training.estimators.fitting import Heads, Run
from embryo_core.training.estimators.joint import DirectInput, fit_joint


def fit(cases: Cases, run: Run) -> Heads:
    factors = DirectInput(FACTORS, factor_curves(cases, run.settings))
    return {Slot.CLINICAL: fit_joint(cases, run, direct=factors)}
