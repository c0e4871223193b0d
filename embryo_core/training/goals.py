"""What a lab wants, and the recipe that its data allow for it. Pages read this without torch."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from enum import StrEnum
from typing import Any

from embryo_core.common.errors import UserError
from embryo_core.models.card import LIVE_BIRTH
from embryo_core.records.embryo import Embryo
from embryo_core.records.events import TIMINGS
from embryo_core.records.good_blastocyst import GOOD_BLASTOCYST
from embryo_core.records.grades import has_blastocyst_grade
from embryo_core.training.data.labels import label_embryos
from embryo_core.training.data.more_factors import factor_columns
from embryo_core.training.settings import Target

HEARTBEATS = "heartbeats"
# With fewer births than this, or fewer failures, heartbeats are the better thing to judge by.
FEWEST_OF_EACH = 10
MOST = 0.5
# An embryo with no timings is left out of a model that takes them.
NEARLY_ALL = 0.9
PUBLISHED_FACTORS = ("expansion", "pgt")
"""Those that the published estimate takes, beyond the ten."""

Options = dict[str, Any]
"""Fields of `Settings`, by name."""


class Goal(StrEnum):
    BIRTHS = "births"
    BLASTOCYSTS = "blastocysts"
    GRADES = "grades"
    EVENTS = "events"


def options_for(goal: Goal, embryos: Sequence[Embryo]) -> Options:
    """The recipe, the target and the inputs."""
    match goal:
        case Goal.BIRTHS:
            return _for_births(embryos)
        case Goal.BLASTOCYSTS:
            return {"recipe": "viability", "target": GOOD_BLASTOCYST}
        case Goal.GRADES:
            return _for_grades(embryos)
        case Goal.EVENTS:
            return {"recipe": "stages"}


def recipe_for_a_column(embryos: Sequence[Embryo]) -> str:
    """Pictures alone, if there are any: a factor might give the column away."""
    if any(embryo.has_files for embryo in embryos):
        return "viability"
    return "timings" if any(map(_has_timings, embryos)) else "clinical"


def _for_births(embryos: Sequence[Embryo]) -> Options:
    target, labels = LIVE_BIRTH, _known(embryos, LIVE_BIRTH)
    if _rarest(labels) < FEWEST_OF_EACH and any(HEARTBEATS in each.facts for each in embryos):
        heartbeats = _known(embryos, HEARTBEATS)
        if _rarest(heartbeats) > _rarest(labels):
            target, labels = HEARTBEATS, heartbeats

    def share(has: Callable[[Embryo], bool]) -> float:
        return sum(map(has, labels or embryos)) / max(len(labels or embryos), 1)

    is_pictured = share(lambda embryo: embryo.has_files) >= MOST
    if share(_has_age_or_grade) < MOST:
        is_timed = not is_pictured and share(_has_timings) > 0
        return {"recipe": "timings" if is_timed else "viability", "target": target}
    return {
        "recipe": "fusion" if is_pictured else "clinical",
        "target": target,
        "timings": share(_has_timings) >= NEARLY_ALL,
        "factors": _usable(PUBLISHED_FACTORS, labels, target),
    }


def _for_grades(embryos: Sequence[Embryo]) -> Options:
    """A lab that only calls its embryos good or poor gets a score for that."""
    has_parts = any(has_blastocyst_grade(each.facts) or "iets" in each.facts for each in embryos)
    qualities = {embryo.facts["quality"] for embryo in embryos if "quality" in embryo.facts}
    if has_parts or not qualities:
        return {"recipe": "gardner"}
    options = {"recipe": "viability", "target": "quality"}
    if qualities <= {"good", "poor"}:
        return options
    return options | {"positive": "excellent,good", "negative": "fair,poor"}


def _known(embryos: Sequence[Embryo], column: str) -> dict[Embryo, bool]:
    labels = label_embryos(embryos, Target(column=column))
    pairs = zip(embryos, labels, strict=True)
    return {embryo: label.value for embryo, label in pairs if label.value is not None}


def _rarest(labels: dict[Embryo, bool]) -> int:
    positives = sum(labels.values())
    return min(positives, len(labels) - positives)


def _usable(names: Sequence[str], labels: dict[Embryo, bool], target: str) -> list[str]:
    usable = []
    for name in names:
        with suppress(UserError):
            factor_columns([name], labels, target)
            usable.append(name)
    return usable


def _has_age_or_grade(embryo: Embryo) -> bool:
    return "age" in embryo.facts or has_blastocyst_grade(embryo.facts)


def _has_timings(embryo: Embryo) -> bool:
    """In a sheet. Those that are found in a time-lapse are too unsure to be added unasked."""
    return not embryo.facts.keys().isdisjoint(TIMINGS)
