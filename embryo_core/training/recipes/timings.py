"""The timings alone."""

from embryo_core.records.words import Slot
from embryo_core.training.data.cases import Cases
from embryo_core.training.estimators.fitting import Heads, Run
from embryo_core.training.estimators.joint import fit_joint
from embryo_core.training.estimators.start import start_alone, with_start
from embryo_core.training.estimators.timing_terms import timing_terms


def fit(cases: Cases, run: Run) -> Heads:
    terms = with_start(cases, Slot.TIMINGS, [timing_terms(cases)])
    return {Slot.TIMINGS: fit_joint(cases, run, direct=terms), **start_alone(cases, Slot.TIMINGS)}
