"""Read the rows that a decision stored. Nothing that leaves here holds an id."""

from enum import StrEnum
from typing import NamedTuple

from embryo_core.records.decision import ShownRow
from embryo_core.scoring.results import Refusal

PUBLISHED_ESTIMATE = "Published estimate"
ANOTHER_REASON = "ANOTHER"
# A stored row has only the sentence, which may name a file. Rows never change, so when a
# sentence does, its old words must stay here beside the new.
REFUSAL_WORDS = {
    "There is no picture of it, and": Refusal.NO_PICTURE_OR_GRADE,
    "There is no picture of it.": Refusal.NO_PICTURE,
    " was not found.": Refusal.PICTURE_NOT_FOUND,
    "The time-lapse could not be read": Refusal.UNREADABLE_TIME_LAPSE,
    "stage model is active": Refusal.NO_STAGE_MODEL,
    "No stage to score": Refusal.NO_MOMENT_FOUND,
    " model is active.": Refusal.NO_MODEL,
    "on which the others are ranked": Refusal.OTHER_MOMENT,
    "It lacks what the ": Refusal.LACKS_INPUTS,
    "It has none of the timings": Refusal.LACKS_INPUTS,
    "It is behind: ": Refusal.OUTSIDE_THE_MODEL,
    "Its timings end before": Refusal.OUTSIDE_THE_MODEL,
    "model knows ": Refusal.OUTSIDE_THE_MODEL,
    "The model has not seen enough": Refusal.OUTSIDE_THE_MODEL,
    "The picture is too small": Refusal.UNUSABLE_PICTURE,
    "The picture is blank": Refusal.UNUSABLE_PICTURE,
    "The picture is only noise": Refusal.UNUSABLE_PICTURE,
    "This looks like a screenshot": Refusal.UNUSABLE_PICTURE,
    "No embryo ": Refusal.UNUSABLE_PICTURE,
}


class Forecast(StrEnum):
    """A number that says how likely a birth is. Other scores only set an order."""

    CHANCE = "chance"
    ESTIMATE = "estimate"


class Scale(NamedTuple):
    """Scores can be compared only within one."""

    score_name: str
    model: str
    ranked_by: str


def name_in(row: ShownRow) -> tuple[str, str]:
    """What tells an embryo from its owner's others."""
    return row.get("cycle_id", ""), row.get("embryo_id", "")


def scale_of(row: ShownRow) -> Scale:
    return Scale(*(row.get(column) or "" for column in Scale._fields))


def forecast_in(row: ShownRow, kind: Forecast) -> float | None:
    if kind is Forecast.CHANCE:
        return row.get("chance_of_live_birth")
    return row.get("score") if row.get("score_name") == PUBLISHED_ESTIMATE else None


def refusal_in(row: ShownRow) -> str:
    """For a row with no score: the name of its `Refusal`, or ANOTHER_REASON."""
    reason = row.get("reason") or ""
    found = [words for words in REFUSAL_WORDS if words in reason]
    # The refusal comes first, and flags after it may speak of another picture.
    return REFUSAL_WORDS[min(found, key=reason.index)].name if found else ANOTHER_REASON
