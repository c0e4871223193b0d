"""The embryos that a model is judged on, as its figures and tables take them."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from embryo_core.common.arrays import Array
from embryo_core.evaluation.auc import PairedTest, auc_interval, paired_test, roc_auc
from embryo_core.evaluation.calibration import Calibration, calibration
from embryo_core.evaluation.siblings import SiblingOrder, sibling_order
from embryo_core.models.figures import ScoreFigures
from embryo_core.records.columns import label
from embryo_core.records.factors import AGE_BANDS
from embryo_core.reports import research_wording
from embryo_core.reports.figures.style import with_count
from embryo_core.services.covariates import COLUMN_MARK, SUBGROUPS, TRANSFERRED
from embryo_core.services.evaluations import Judged

LOWER_IS_BETTER = ", lower is better"
TOO_FEW_SUCCESSES = "the rate is too low, since partial successes are missing"
FEWEST_OF_EACH_OUTCOME = 5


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

    @classmethod
    def of(cls, judged: Judged) -> "Tested":
        is_out_of_fold = judged.evaluation.dataset is None and judged.card.head().was_fitted
        return cls(judged.table, research_wording.population(judged.evaluation), is_out_of_fold)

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
    def is_enough_for_an_auc(self) -> bool:
        return bool(np.bincount(self.labels, minlength=2).min() >= FEWEST_OF_EACH_OUTCOME)

    @property
    def about(self) -> str:
        """The population, with the number of embryos."""
        return with_count(self.population, len(self))

    def can_judge(self, score: str) -> bool:
        return score in self.table and self.having(score).has_both_outcomes

    def having(self, *columns: str) -> "Tested":
        """Those that have a value in each of the columns."""
        table = self.table.dropna(subset=list(columns))
        return self if len(table) == len(self) else replace(self, table=table)

    def where(self, is_kept: Array) -> "Tested":
        """Those that a mask [embryos] picks."""
        return replace(self, table=self.table[is_kept])

    def with_score(self, name: str, scores: pd.Series | Array) -> "Tested":
        """With one more column: [embryos], or indexed by the embryos' row numbers."""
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

    @cached_property
    def subgroups(self) -> dict[str, "Tested"]:
        """By age, day, genetics and the like, wherever these embryos differ in that."""
        groups = {f"Age {band}": group for band, group in self.by_age_band().items()}
        for name in SUBGROUPS:
            for value in sorted(self.table[name].dropna().unique()):
                groups[f"{label(name)}: {value}"] = self.where(self.values(name) == value)
        return {name: group for name, group in groups.items() if len(group) < len(self)}

    def only(self, names: Sequence[str]) -> "Tested":
        """Those that are in the named `subgroups`: in any of one kind, and so for each kind."""
        groups, of_kind = self.subgroups, defaultdict(set)
        for name in names:
            of_kind[name.split()[0]].update(groups[name].table.index)
        kept = self.table.index.isin(set(self.table.index).intersection(*of_kind.values()))
        return replace(self.where(kept), population=f"{self.population}; only {', '.join(names)}")

    @property
    def score_columns(self) -> list[str]:
        """The lab's own columns of numbers, each way up. `with_turned` gives the second way."""
        own = [name for name in self.table if name.startswith(COLUMN_MARK)]
        own = [name for name in own if self.table[name].notna().any()]
        return [each for name in own for each in (name, name + LOWER_IS_BETTER)]

    @property
    def rival_columns(self) -> list[str]:
        """Those of `score_columns` that are filled in often enough to be judged."""
        return [
            name
            for name in self.score_columns
            if self.having(name.removesuffix(LOWER_IS_BETTER)).is_enough_for_an_auc
        ]

    def with_turned(self, scores: Sequence[str]) -> "Tested":
        """With a column for each of the scores that is one of the lab's, the other way up."""
        tested = self
        for name in scores:
            if name in self.score_columns and name not in self.table:
                as_written = self.table[name.removesuffix(LOWER_IS_BETTER)]
                tested = tested.with_score(name, as_written.rank(pct=True, ascending=False))
        return tested

    def embryo_rows(self, laid_over: Sequence[str] = ()) -> list[dict[str, Any]]:
        """To check the figures by. Patients are numbered anew, and embryos not at all."""
        # One of the lab's own columns may be a running number.
        unasked = [name for name in self.score_columns if name not in laid_over]
        table = self.table.drop(columns=unasked, errors="ignore").dropna(axis="columns", how="all")
        # The order of arrival could tell who is who.
        table = table.sample(frac=1, random_state=np.random.default_rng())
        table["patient"] = table["patient"].factorize()[0] + 1
        rows: list[dict[str, Any]] = (
            table.astype(object).where(table.notna(), None).to_dict("records")
        )
        return rows

    def auc(self, score: str) -> AucEstimate:
        scores = self.values(score)
        interval = auc_interval(self.labels, scores, self.values("patient"), self.out_of_fold)
        return AucEstimate(len(self), roc_auc(self.labels, scores), *interval)

    def sibling_order(self, score: str) -> SiblingOrder | None:
        return sibling_order(self.labels, self.values(score), self.values("patient"))

    @property
    def singles(self) -> "Tested":
        """Without those that were transferred with another."""
        if TRANSFERRED not in self.table:
            return self
        return self.where(self.table[TRANSFERRED].fillna("1").to_numpy() == "1")

    @cached_property
    def at_true_rate(self) -> "Tested":
        """Those by which a chance is judged: the single transfers, if they have both outcomes.

        A multiple one is here only if all or none of its embryos succeeded, which is mostly none.
        """
        singles = self.singles
        if len(singles) == len(self):
            return self
        if not singles.has_both_outcomes:
            return replace(self, population=f"{self.population}; {TOO_FEW_SUCCESSES}")
        return replace(singles, population=f"{self.population}; only single transfers")

    def calibration(self, score: str) -> Calibration:
        judged = self.at_true_rate
        return calibration(judged.labels, judged.values(score), judged.values("patient"))

    def figures(self, score: str, cut_off: float) -> ScoreFigures:
        # Loaded only now, since scikit-learn would double the time that `embryo evaluate` takes.
        from embryo_core.evaluation.metrics import confusion_figures, score_figures

        labels, scores = self.labels, self.values(score)
        confusion = confusion_figures(labels, scores >= cut_off)
        return score_figures(
            labels,
            scores,
            self.values("patient"),
            confusion=confusion,
            cut_off=cut_off,
            out_of_fold=self.out_of_fold,
        )

    def paired_test(self, first: str, second: str) -> PairedTest:
        """Whether two scores, which all these embryos must have, differ in AUC."""
        return paired_test(
            self.labels,
            self.values(first),
            self.values(second),
            self.values("patient"),
            self.out_of_fold,
        )
