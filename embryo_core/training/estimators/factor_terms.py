"""How the factors, and what is published of them, enter a last layer."""

from collections.abc import Callable

from torch import Tensor, nn

from embryo_core.models.inputs import FACTORS, MORE_FACTORS
from embryo_core.records.more_factors import FactorColumn
from embryo_core.records.words import Genetics
from embryo_core.training.data.cases import Cases
from embryo_core.training.estimators import evidence
from embryo_core.training.estimators.curves import factor_curves
from embryo_core.training.estimators.fitting import Run
from embryo_core.training.estimators.joint import DirectInput

PUBLISHED_WEIGHTS = {
    FactorColumn("expansion"): evidence.ONE_POINT,
    **{
        FactorColumn("pgt", Genetics(result).value): evidence.shift(rate, evidence.DAY_5)
        for result, rate in evidence.BY_RESULT.items()
    },
}
"""In log odds of a birth, for each unit."""


def factor_terms(
    cases: Cases, run: Run, more_columns: Callable[[Tensor, Tensor], Tensor] | None = None
) -> list[DirectInput]:
    """The ten factors through their curves, and any others as they are."""
    terms = [DirectInput(FACTORS, factor_curves(cases, run.settings), more_columns)]
    if cases.more_factors:
        known = PUBLISHED_WEIGHTS if cases.starts_from_evidence else {}
        expected = [known.get(column, 0) for column in cases.more_factors]
        terms.append(DirectInput(MORE_FACTORS, nn.Identity(), expected=expected))
    return terms
