"""The monthly figures as rows, for the command and for downloads. docs/in_use.md lists them."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from embryo_core.evaluation.drift import Shift, Verdict
from embryo_core.evaluation.transfer_rates import share
from embryo_core.records.words import Species
from embryo_core.scoring.results import Refusal
from embryo_core.services.in_use.months import Month, Outcomes, Scores
from embryo_core.services.in_use.picture_drift import PictureMonth, Series
from embryo_core.services.in_use.shown_rows import ANOTHER_REASON, Forecast

Row = dict[str, Any]

DIGITS = 4
REASONS = (*(refusal.name for refusal in Refusal), ANOTHER_REASON)
REFERENCE = "reference"
MOST_TELLING_FIRST = (Verdict.DRIFTED, Verdict.NO_DRIFT, Verdict.CANNOT_TELL, REFERENCE)
SCORE_COLUMNS = ("score_name", "model", "ranked_by", *Scores._fields[1:])
PICTURE_COLUMNS = (
    "stage",
    "verdict",
    "pictures",
    "patients",
    "unusable",
    *Shift._fields,
    "reference",
    "reference_pictures",
)


def by_month(months: Sequence[Month], pictures: Sequence[Series]) -> list[Row]:
    """A month has one row, so it names its commonest score and its most telling kind of picture."""
    counted = {(month.species, month.month): month for month in months}
    pictured = defaultdict(list)
    for series in pictures:
        for month in series.months:
            pictured[series.kind.species, month.month].append(of_pictures(series, month))
    return [
        _whole(counted.get(key) or Month(*key), pictured[key])
        for key in sorted({*counted, *pictured})
    ]


def columns() -> list[str]:
    return list(_whole(Month(Species.HUMAN, ""), []))


def of_scores(scores: Scores) -> Row:
    return _rounded(dict(zip(SCORE_COLUMNS, (*scores.scale, *scores[1:]), strict=True)))


def of_refusals(month: Month) -> Row:
    reasons = {f"refused_{name.lower()}": month.refusals.get(name, 0) for name in REASONS}
    return {"embryos_shown": month.shown, "refused": month.refused, **reasons}


def of_outcomes(outcomes: Outcomes) -> Row:
    """With no known outcome the births are empty, and not 0."""
    return {
        "too_recent": outcomes.too_recent,
        "unknown": outcomes.unknown,
        "known": outcomes.known,
        "births": outcomes.births if outcomes.known else None,
        **_rate(outcomes.births, outcomes.known),
    }


def of_forecast(outcomes: Outcomes) -> Row:
    expected = outcomes.expected if outcomes.known else None
    rate = outcomes.expected / outcomes.known if outcomes.known else None
    return of_outcomes(outcomes) | _rounded({"expected_births": expected, "expected_rate": rate})


def of_choices(month: Month) -> Row:
    counts = {"choices": month.choices, "first_chosen": month.first_chosen}
    return counts | prefixed("first_chosen", _rate(month.first_chosen, month.choices))


def of_pictures(series: Series, month: PictureMonth) -> Row:
    cells = (
        str(series.kind.stage),
        REFERENCE if month.is_reference else str(month.verdict),
        month.pictures,
        month.patients,
        month.unusable,
        *(month.shift or [None] * len(Shift._fields)),
        f"training pictures of {series.model}" if series.model else "the lab's earlier pictures",
        series.reference_pictures,
    )
    return _rounded(dict(zip(PICTURE_COLUMNS, cells, strict=True)))


def prefixed(prefix: str, row: Row) -> Row:
    return {f"{prefix}_{name}": cell for name, cell in row.items()}


def _whole(month: Month, pictures: list[Row]) -> Row:
    scores = max(month.scores, key=lambda each: each.embryos, default=None)
    telling = min(
        pictures,
        key=lambda row: MOST_TELLING_FIRST.index(row["verdict"]),
        default=dict.fromkeys(PICTURE_COLUMNS),
    )
    row = {"month": month.month, "species": str(month.species), **of_refusals(month)}
    row |= of_scores(scores) if scores else dict.fromkeys(SCORE_COLUMNS)
    row |= {"transfers": month.transfers, "without_forecast": month.without_forecast}
    for kind in Forecast:
        row |= prefixed(kind, of_forecast(month.forecasts[kind]))
    row |= of_choices(month)
    row |= prefixed("after_first", of_outcomes(month.after_first))
    row |= prefixed("after_another", of_outcomes(month.after_another))
    return row | prefixed("drift", telling)


def _rate(successes: int, count: int) -> Row:
    rate = share(successes, count)
    cells = (rate.rate, rate.low, rate.high) if rate else (None, None, None)
    return _rounded(dict(zip(("rate", "low", "high"), cells, strict=True)))


def _rounded(row: Row) -> Row:
    return {
        name: round(cell, DIGITS) if isinstance(cell, float) else cell for name, cell in row.items()
    }
