"""Count, month by month, what was shown when decisions were made and what came of them."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import astuple, dataclass, field
from datetime import date
from typing import NamedTuple

import numpy as np

from embryo_core.common.progress import Progress, unwatched
from embryo_core.evaluation.transfer_rates import chance_of_any_birth
from embryo_core.records.decision import Decision, ShownRow
from embryo_core.records.outcomes import FOLLOW_UP
from embryo_core.records.transfer import Transfer
from embryo_core.records.words import Fate, Species
from embryo_core.services.in_use import shown_rows, standing
from embryo_core.services.in_use.shown_rows import Forecast, Scale, name_in
from embryo_core.storage.workspace import Workspace

GONE = (Fate.TRANSFERRED, Fate.DISCARDED)


@dataclass
class Outcomes:
    """Of some transfers. Each is counted once, as too recent, unknown or known."""

    too_recent: int = 0
    """Whatever is known of them: failures are reported first, and would stand alone."""
    unknown: int = 0
    known: int = 0
    births: int = 0
    """The known ones that led to a birth. Twins are one."""
    expected: float = 0
    """Births among the known ones."""
    expected_of_unknown: float = 0

    @property
    def transfers(self) -> int:
        return self.too_recent + self.unknown + self.known

    @staticmethod
    def total(several: Iterable["Outcomes"]) -> "Outcomes":
        return Outcomes(*map(sum, zip(*map(astuple, several), strict=True)))

    def add(self, is_birth: bool | None, is_recent: bool, chance: float = 0) -> None:
        if is_recent:
            self.too_recent += 1
        elif is_birth is None:
            self.unknown += 1
            self.expected_of_unknown += chance
        else:
            self.known += 1
            self.births += is_birth
            self.expected += chance


class Scores(NamedTuple):
    scale: Scale
    embryos: int
    lower_quartile: float
    median: float
    upper_quartile: float


@dataclass
class Month:
    species: Species
    month: str
    """Such as 2027-01."""
    scores: list[Scores] = field(default_factory=list)
    refusals: dict[str, int] = field(default_factory=dict)
    """By `refusal_in`. An embryo is here or in `scores` once, as it was first shown."""
    transfers: int = 0
    without_forecast: int = 0
    forecasts: dict[Forecast, Outcomes] = field(
        default_factory=lambda: {kind: Outcomes() for kind in Forecast}
    )
    choices: int = 0
    """Transfers that passed over an embryo with a rank."""
    first_chosen: int = 0
    after_first: Outcomes = field(default_factory=Outcomes)
    after_another: Outcomes = field(default_factory=Outcomes)
    """These two are of single transfers: a double one takes the first more often, and succeeds
    more often."""

    @property
    def refused(self) -> int:
        return sum(self.refusals.values())

    @property
    def shown(self) -> int:
        return self.refused + sum(scores.embryos for scores in self.scores)


def count(workspace: Workspace, today: date, progress: Progress = unwatched) -> list[Month]:
    """Those that have a decision, by species and then in order."""
    counter = _Counter(today)
    for decisions in standing.by_owner(workspace, progress):
        counter.add_embryos(decisions)
        by_transfer = defaultdict(list)
        for decision in decisions:
            if decision.fate is Fate.TRANSFERRED and decision.embryo.transfer:
                by_transfer[decision.embryo.transfer].append(decision)
        for transfer, of_transfer in by_transfer.items():
            counter.add_transfer(transfer, of_transfer)
    return counter.finished()


class _Counter:
    def __init__(self, today: date) -> None:
        self.today = today
        self.months: dict[tuple[Species, str], Month] = {}
        self.scores: dict[tuple[Species, str, Scale], list[float]] = defaultdict(list)

    def month_of(self, decision: Decision) -> Month:
        key = decision.embryo.species_or_human, f"{standing.day_of(decision):%Y-%m}"
        if key not in self.months:
            self.months[key] = Month(*key)
        return self.months[key]

    def add_embryos(self, decisions: Sequence[Decision]) -> None:
        """One patient's. Each decision stores the whole cohort again."""
        seen = set()
        for decision in decisions:
            for row in decision.shown:
                if name_in(row) not in seen and row.get("fate") not in GONE:
                    seen.add(name_in(row))
                    self._add_embryo(self.month_of(decision), row)

    def _add_embryo(self, month: Month, row: ShownRow) -> None:
        if row.get("score") is None:
            why = shown_rows.refusal_in(row)
            month.refusals[why] = month.refusals.get(why, 0) + 1
        else:
            self.scores[month.species, month.month, shown_rows.scale_of(row)].append(row["score"])

    def add_transfer(self, transfer: Transfer, decisions: Sequence[Decision]) -> None:
        month = self.month_of(decisions[0])
        month.transfers += 1
        chosen = [decision.shown[0] for decision in decisions if decision.shown]
        if len(chosen) != transfer.embryo_count:
            # An embryo joined it by way of a sheet, and nothing says what was shown for that.
            month.without_forecast += 1
            return
        is_birth = transfer.outcome.is_birth
        is_recent = standing.day_of(decisions[0]) > self.today - FOLLOW_UP
        forecasts = _forecasts(chosen)
        month.without_forecast += not forecasts
        for kind, chance in forecasts.items():
            month.forecasts[kind].add(is_birth, is_recent, chance)

        # A second embryo that was recorded afterwards was ranked without the first.
        ranked = {name_in(row): row for row in decisions[0].shown if row.get("rank")}
        first = {name for name, row in ranked.items() if _is_as_the_first(row, ranked.values())}
        taken = set(map(name_in, chosen))
        if ranked.keys() - taken and ranked.keys() - first:
            took_first = not first.isdisjoint(taken)
            month.choices += 1
            month.first_chosen += took_first
            if len(chosen) == 1:
                (month.after_first if took_first else month.after_another).add(is_birth, is_recent)

    def finished(self) -> list[Month]:
        for (species, month, scale), values in sorted(self.scores.items()):
            quartiles = np.quantile(values, [0.25, 0.5, 0.75]).tolist()
            self.months[species, month].scores.append(Scores(scale, len(values), *quartiles))
        return [self.months[key] for key in sorted(self.months)]


def _is_as_the_first(row: ShownRow, ranked: Iterable[ShownRow]) -> bool:
    """Among equal scores, the order is only that of the list."""
    firsts = [other.get("score") for other in ranked if other["rank"] == 1]
    return row["rank"] == 1 or (row.get("rank_best") == 1 and row.get("score") in firsts)


def _forecasts(chosen: Sequence[ShownRow]) -> dict[Forecast, float]:
    """The chance of any birth, by each kind of number that all of the embryos had."""
    found = {}
    for kind in Forecast:
        numbers = [shown_rows.forecast_in(row, kind) for row in chosen]
        given = [number for number in numbers if number is not None]
        if len(given) == len(chosen):
            found[kind] = chance_of_any_birth(given)
    return found
