"""The clinical factors, with no picture."""

from embryo_core.models.inputs import FACTORS
from embryo_core.records.words import Comparator, Slot
from embryo_core.training.data.cases import Cases
from embryo_core.training.estimators.curves import factor_curves
from embryo_core.training.estimators.fitting import Heads, Run
from embryo_core.training.estimators.joint import DirectInput, fit_joint
from embryo_core.training.estimators.timing_terms import timing_terms


def fit(cases: Cases, run: Run) -> Heads:
    factors = DirectInput(FACTORS, factor_curves(cases, run.settings))
    factors_alone = fit_joint(cases, run, direct=[factors])
    if not run.settings.uses_timings:
        return {Slot.CLINICAL: factors_alone}
    timings = timing_terms(cases)
    return {
        Slot.CLINICAL: fit_joint(cases, run, direct=[factors, timings]),
        Comparator.FACTORS_ALONE: factors_alone,
        Comparator.TIMINGS_ALONE: fit_joint(cases, run, direct=[timings]),
    }
