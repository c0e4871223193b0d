"""The embryos that a model is judged on, as its figures and tables take them."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import pandas as pd

from embryo_core.common.arrays import Array
from embryo_core.evaluation.auc import PairedTest, auc_interval, paired_test, roc_auc
from embryo_core.records.factors import AGE_BANDS
from embryo_core.reports.figures.style import with_count


class AucEstimate(NamedTuple):
    """An AUC on `n` embryos. `low` and `high` are the ends of its 95% interval."""

    n: int
    roc_auc: float
    low: float
    high: float


@dataclass(frozen=True)
class Tested:
    """Embryos with their outcomes, and scores from models that had not seen them."""

    table: pd.DataFrame
    """One row an embryo, with the columns of `evaluations.prediction_table`."""
    population: str
    out_of_fold: bool = True

    def __len__(self) -> int:
        return len(self.table)

    def values(self, column: str) -> Array:
        """[embryos]."""
        return self.table[column].to_numpy()

    @property
    def labels(self) -> Array:
        """[embryos] of 1 or 0."""
        return self.values("label")

    @property
    def has_both_outcomes(self) -> bool:
        return self.table["label"].nunique() > 1

    @property
    def about(self) -> str:
        """The population, with the number of embryos."""
        return with_count(self.population, len(self))

    def having(self, *columns: str) -> "Tested":
        """Those that have a value in each of the columns."""
        return replace(self, table=self.table.dropna(subset=list(columns)))

    def where(self, is_kept: Array) -> "Tested":
        """Those that a mask [embryos] picks."""
        return replace(self, table=self.table[is_kept])

    def with_score(self, name: str, scores: pd.Series) -> "Tested":
        """With one more column, whose scores are indexed by the embryos' row numbers."""
        table = self.table.copy()
        table[name] = scores
        return replace(self, table=table)

    def by_age_band(self) -> dict[str, "Tested"]:
        """By the label of each band that has any embryos, the youngest first."""
        ages = self.values("age")
        bands = {
            band.label: self.where((band.low <= ages) & (ages < band.high)) for band in AGE_BANDS
        }
        return {label: in_band for label, in_band in bands.items() if len(in_band)}

    def auc(self, score: str) -> AucEstimate:
        scores = self.values(score)
        interval = auc_interval(self.labels, scores, self.values("patient"), self.out_of_fold)
        return AucEstimate(len(self), roc_auc(self.labels, scores), *interval)

    def paired_test(self, first: str, second: str) -> PairedTest:
        """Whether two scores, which all these embryos must have, differ in AUC."""
        return paired_test(
            self.labels,
            self.values(first),
            self.values(second),
            self.values("patient"),
            self.out_of_fold,
        )
