"""Which embryos a model of timings may score.

It takes a missing timing for an average one, so it cannot see that an embryo has stopped.
"""

from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence

from embryo_core.models.bundle import Model
from embryo_core.models.card import Reached, Scope
from embryo_core.records.columns import number
from embryo_core.records.embryo import Embryo
from embryo_core.records.events import TIMINGS
from embryo_core.records.grades import has_blastocyst_grade
from embryo_core.records.timings import (
    CLEAVAGE_SIGNS,
    IN_ANY_ORDER,
    OF_A_BLASTOCYST,
    place_reached,
    timings_of,
)
from embryo_core.records.words import Fate, Moment
from embryo_core.scoring.development import cohort_of
from embryo_core.scoring.results import Result
from embryo_core.scoring.unscored import (
    EndsEarly,
    LeftBehind,
    NotFollowed,
    Unscored,
    UnseenStage,
    UnusualTiming,
)

BLASTOCYST = "tB"

FirstHours = Mapping[str, float | None]
"""For each event that a cohort has shown, when it first did, if that is known."""


def withdraw_unfounded_scores(cohort: Sequence[Result]) -> None:
    """Move each score that a model of timings has no grounds for to the result's `unscored`."""
    siblings: dict[Hashable, list[Result]] = defaultdict(list)
    for result in cohort:
        siblings[cohort_of(result.embryo)].append(result)
    for results in siblings.values():
        for model in timed_models(results):
            shown = _first_hours(results, model.card.scope)
            for result in results:
                if model.slot in result.scores and (why := _why_unscored(result, model, shown)):
                    del result.scores[model.slot]
                    result.unscored[model.slot] = why


def timed_models(results: Sequence[Result]) -> list[Model]:
    """Those that take timings, and have scored one of the embryos or declined to."""
    models = {slot: why.model for result in results for slot, why in result.unscored.items()}
    models |= {slot: score.model for result in results for slot, score in result.scores.items()}
    return [model for model in models.values() if model.head.uses_timings]


def ends_early(result: Result, model: Model) -> bool:
    """Whether its sure timings stop short of those of the embryos that the model learned from."""
    is_short = place_reached(result.timings) < place_reached([model.card.scope.timed_until])
    return is_short or not result.has_timings_of(model)


def _why_unscored(result: Result, model: Model, shown: FirstHours) -> Unscored | None:
    scope = model.card.scope
    lacking = _lacking(result, model, shown)
    if isinstance(lacking, LeftBehind):
        return lacking
    reached = _stage_reached(result)
    if result.is_overdue:
        return UnseenStage(model, Reached.EARLIER_STAGE)
    if reached and scope.stages and reached not in scope.stages:
        return UnseenStage(model, reached)
    if unusual := _unusual_timing(result, scope):
        return UnusualTiming(model, unusual)
    # A blastocyst has not stopped, and a joined model has its other inputs to go by.
    can_do_without = len(model.inputs) > 1 and _is_surely_blastocyst(result)
    if ends_early(result, model) and not can_do_without:
        return EndsEarly(model)
    return lacking


def _lacking(result: Result, model: Model, shown: FirstHours) -> LeftBehind | NotFollowed | None:
    """The first event past its last that is due or that a sibling has shown.

    One that it is known to have missed counts before one that may only lack an annotation.
    """
    embryo, scope = result.embryo, model.card.scope
    # A doubtful timing gives no hour, but does speak against an arrest.
    place = place_reached(timings_of(embryo))
    if _is_surely_blastocyst(result) or place >= TIMINGS.index(OF_A_BLASTOCYST[0]):
        return None
    recorded_until = _recorded_until(embryo)
    age = max(recorded_until or 0, _least_hours_on(number(embryo.facts, "day") or 0))
    may_have_left = embryo.fate in (Fate.FROZEN, Fate.TRANSFERRED)
    not_followed = None
    for event in TIMINGS[place + 1 :]:
        is_due = event in scope.timings and age > scope.timings[event][1]
        first = shown.get(event)
        if recorded_until is None:
            is_late = event in shown and not may_have_left
        else:
            is_late = first is not None and recorded_until >= first
        if (is_due or is_late) and _was_not_seen(embryo, event):
            return LeftBehind(model, event, recorded_until, by_siblings=is_late)
        if not not_followed and (is_due or (event in shown and not may_have_left)):
            not_followed = NotFollowed(model, event, by_siblings=event in shown)
    return not_followed


def _first_hours(siblings: Sequence[Result], scope: Scope) -> FirstHours:
    """Of the events that the model takes, and of the blastocyst. Unusual hours prove nothing."""
    first: dict[str, float | None] = {}
    if any(map(_is_surely_blastocyst, siblings)):
        first[BLASTOCYST] = None
    for event, (low, high) in scope.timings.items():
        hours = [each.timings[event] for each in siblings if event in each.timings]
        usual = [hour for hour in hours if low <= hour <= high]
        if usual and event in TIMINGS and event not in IN_ANY_ORDER:
            first[event] = min(usual)
    return first


def _was_not_seen(embryo: Embryo, event: str) -> bool:
    """A sheet's 0 says so. A blank does not, nor does a detector that is in doubt."""
    if number(embryo.facts, event) == 0:
        return True
    marked = embryo.events.get(event)
    if marked is None or _recorded_until(embryo) is None:
        return False
    return not (marked.frames or marked.is_doubtful or marked.watched_until)


def _recorded_until(embryo: Embryo) -> float | None:
    recording = embryo.time_lapse
    return recording.frames[-1].hours if recording and recording.frames else None


def _least_hours_on(day: float) -> float:
    return 24 * (day - 0.5)


def _stage_reached(result: Result) -> Reached | None:
    """None if nothing but its timings is known, and those end before the blastocyst."""
    development = result.development
    if _is_surely_blastocyst(result):
        return Reached.BLASTOCYST
    if development.moment is not Moment.BLASTOCYST:
        return Reached.EARLIER_STAGE
    return Reached.BLASTOCYST if development.day else None


def _unusual_timing(result: Result, scope: Scope) -> str | None:
    never_seen = dict.fromkeys(CLEAVAGE_SIGNS, (0.0, 0.0))
    for name, (low, high) in (never_seen | scope.timings).items():
        if not low <= result.timings.get(name, low) <= high:
            return name
    return None


def _is_surely_blastocyst(result: Result) -> bool:
    development = result.development
    return (
        (development.is_pictured and development.moment is Moment.BLASTOCYST)
        or has_blastocyst_grade(result.facts)
        or not result.timings.keys().isdisjoint(OF_A_BLASTOCYST)
    )
