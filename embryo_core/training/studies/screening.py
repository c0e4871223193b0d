"""Each clinical factor's own link with the outcome, and how much the factors overlap."""

from collections.abc import Sequence

import numpy as np

from embryo_core.evaluation.screening import screen
from embryo_core.records.embryo import Embryo
from embryo_core.records.factors import FACTOR_NAMES, factor_values
from embryo_core.training.data.enough import check_enough
from embryo_core.training.data.selection import select
from embryo_core.training.settings import Settings
from embryo_core.training.studies.results import FactorRow, ScreeningResult


def screen_factors(embryos: Sequence[Embryo], settings: Settings) -> ScreeningResult:
    """On the embryos that the clinical recipe would learn from."""
    settings = settings.changed(recipe="clinical", timings=False, as_published=True)
    selection = select(embryos, settings)
    check_enough(selection, settings)
    factors = np.array([factor_values(embryo.facts) for embryo in selection.labels])
    labels = np.array([label.value for label in selection.labels.values()], int)
    screening = screen(factors, labels, FACTOR_NAMES)
    return ScreeningResult(
        n=len(labels),
        target=settings.target,
        rows=[FactorRow(**row._asdict()) for row in screening.rows],
        correlation=screening.correlation,
    )
