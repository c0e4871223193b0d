"""The clinical factors, with no picture."""

from embryo_core.records.words import Comparator, Slot
from embryo_core.training.data.cases import Cases
from embryo_core.training.estimators.factor_terms import factor_terms
from embryo_core.training.estimators.fitting import Heads, Run
from embryo_core.training.estimators.joint import fit_joint
from embryo_core.training.estimators.start import start_alone, with_start
from embryo_core.training.estimators.timing_terms import timing_terms


def fit(cases: Cases, run: Run) -> Heads:
    factors = factor_terms(cases, run)
    timings = [timing_terms(cases)] if run.settings.uses_timings else []
    terms = with_start(cases, Slot.CLINICAL, [*factors, *timings])
    heads: Heads = {Slot.CLINICAL: fit_joint(cases, run, direct=terms)}
    if timings:
        heads[Comparator.FACTORS_ALONE] = fit_joint(cases, run, direct=factors)
        heads[Comparator.TIMINGS_ALONE] = fit_joint(cases, run, direct=timings)
    return heads | start_alone(cases, Slot.CLINICAL)
