"""Why a model of timings gives no score, or does not rank a cohort, in words."""

from collections.abc import Sequence
from typing import assert_never

from embryo_core.common.text import sentences
from embryo_core.models.card import Reached, Scope
from embryo_core.records.events import EVENT_KINDS
from embryo_core.records.timings import CLEAVAGE_SIGNS
from embryo_core.records.words import Slot
from embryo_core.reports import wording
from embryo_core.reports.labels import input_label
from embryo_core.scoring.results import Result
from embryo_core.scoring.unscored import (
    EndsEarly,
    LeftBehind,
    NotFollowed,
    UnseenStage,
    UnusualTiming,
)

MOST_EXPLAINED = 3


def why_unscored(result: Result, slot: Slot) -> str:
    """For an embryo that has no score from the model of timings in that slot."""
    match result.unscored.get(slot):
        case None if slot is Slot.TIMINGS:
            return "It has none of the timings that the model takes, or only doubtful ones."
        case None:
            return "It lacks what the model takes."
        case LeftBehind(_, event, recorded_until, by_siblings):
            by_then = f" by {recorded_until:.0f} h" if recorded_until else ""
            return f"It is behind: {_named(event)} was not seen{by_then}, {_though(by_siblings)}."
        case NotFollowed(_, event, by_siblings):
            return (
                f"Its timings end before {_named(event)}, {_though(by_siblings)}. Whether it got"
                " there is not recorded."
            )
        case EndsEarly(model):
            until = _named(model.card.scope.timed_until)
            return f"The model knows only embryos with sure timings up to {until} or later."
        case UnseenStage(_, Reached.BLASTOCYST):
            return "The model has not seen enough embryos that were known to be blastocysts."
        case UnseenStage():
            return "The model has not seen enough embryos of its stage and day."
        case UnusualTiming(model, name):
            return _unusual_timing(result, name, model.card.scope)
        case unknown:
            assert_never(unknown)


def why_passed_over(results: Sequence[Result]) -> str:
    """Empty unless some embryo keeps a model of timings from ranking its cohort."""
    models = {result: result.rules_out for result in results if result.rules_out}
    if not models:
        return ""
    model, names = next(iter(models.values())), wording.names_of(results)
    lines = [f"{names[result]}: {why_unscored(result, model.slot)}" for result in models]
    if len(lines) > MOST_EXPLAINED:
        lines[MOST_EXPLAINED:] = [f"It cannot score {len(lines) - MOST_EXPLAINED} more."]
    return sentences(
        "The lab's model of timings does not set the order, since it cannot score them all.",
        *lines,
    )


def _named(event: str) -> str:
    return f"{event} ({EVENT_KINDS[event].words.lower()})" if event else "some event"


def _though(by_siblings: bool) -> str:
    return "though a sibling has reached it" if by_siblings else "though it is due"


def _unusual_timing(result: Result, name: str, scope: Scope) -> str:
    if name in CLEAVAGE_SIGNS:
        return f"The model has not seen enough embryos with {input_label(name).lower()}."
    low, high = scope.timings[name]
    hours = result.timings[name]
    return f"Its {name} is {hours:.1f} h, and the model knows {low:g} to {high:g} h only."
