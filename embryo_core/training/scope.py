"""The kinds of case that a new model has seen enough of."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import TypeVar

import numpy as np

from embryo_core.models.card import Reached, Scope
from embryo_core.records.columns import egg_source, number
from embryo_core.records.embryo import Embryo
from embryo_core.records.events import TIMINGS
from embryo_core.records.grades import has_blastocyst_grade
from embryo_core.records.more_factors import FactorColumn
from embryo_core.records.time_lapse import Offset
from embryo_core.records.timings import (
    CLEAVAGE_SIGNS,
    OF_A_BLASTOCYST,
    TIMING_INPUTS,
    place_reached,
    timing_inputs,
)
from embryo_core.records.words import Moment
from embryo_core.scoring.development import BLASTOCYST_DAY
from embryo_core.training.data.more_factors import factor_table
from embryo_core.training.data.timings import seen_range, timing_table

# A day, an egg source or the range of ages counts once so many embryos have shown it.
ENOUGH_SEEN = 20
AGE_PERCENTILES = (1, 99)
# So many in a hundred embryos may have timings that end before `timed_until`.
ENDED_EARLIER = 5

Kind = TypeVar("Kind", int, str)


def scope_of(
    embryos: Sequence[Embryo],
    blastocyst_offset: Offset,
    timings_used: Sequence[str] = (),
    more_factors: Sequence[FactorColumn] = (),
) -> Scope:
    """The scope of a model that learned from the embryos, with frames cut at the offset."""
    days = (_day_of(embryo, blastocyst_offset) for embryo in embryos)
    sources = (egg_source(embryo.facts) for embryo in embryos)
    return Scope(
        days=_seen_enough(filter(None, days)),
        ages=_age_range(embryos),
        egg_sources=_seen_enough(sources),
        timings=_timing_ranges(embryos, timings_used) if timings_used else {},
        factors=_factor_ranges(embryos, more_factors),
        timed_until=_timed_until(embryos) if timings_used else "",
        stages=_stages(embryos, blastocyst_offset) if timings_used else [],
    )


def _timing_ranges(
    embryos: Sequence[Embryo], used: Sequence[str]
) -> dict[str, tuple[float, float]]:
    """In whole hours. A sign reaches 1 once enough embryos have shown it."""
    columns = dict(zip(TIMING_INPUTS, timing_table(embryos).T, strict=True))
    ranges: dict[str, tuple[float, float]] = {}
    for name in used:
        if name in CLEAVAGE_SIGNS:
            ranges[name] = 0, int(np.nansum(columns[name]) >= ENOUGH_SEEN)
        else:
            low, high = seen_range(columns[name])
            ranges[name] = math.floor(low), math.ceil(high)
    return ranges


def _factor_ranges(
    embryos: Sequence[Embryo], columns: Sequence[FactorColumn]
) -> dict[str, tuple[float, float]]:
    numbers = [column for column in columns if not column.word]
    return {
        column.name: seen_range(values, lowest=0 if np.nanmin(values) >= 0 else -math.inf)
        for column, values in zip(numbers, factor_table(numbers, embryos).T, strict=True)
        if np.isfinite(values).any()
    }


def _timed_until(embryos: Sequence[Embryo]) -> str:
    places = [place_reached(timing_inputs(embryo)) for embryo in embryos]
    return TIMINGS[int(np.percentile(places, ENDED_EARLIER, method="higher"))]


def _stages(embryos: Sequence[Embryo], offset: Offset) -> list[Reached]:
    """However few the embryos, the commoner stage counts."""
    counts = Counter(_stage_of(embryo, offset) for embryo in embryos)
    enough = min(ENOUGH_SEEN, max(counts.values()))
    return [stage for stage in Reached if counts[stage] >= enough]


def _stage_of(embryo: Embryo, offset: Offset) -> Reached:
    day = _day_of(embryo, offset)
    is_blastocyst = (
        day >= BLASTOCYST_DAY
        or (not day and embryo.pictures_of(Moment.BLASTOCYST))
        or has_blastocyst_grade(embryo.facts)
        or not timing_inputs(embryo).keys().isdisjoint(OF_A_BLASTOCYST)
    )
    return Reached.BLASTOCYST if is_blastocyst else Reached.EARLIER_STAGE


def _seen_enough(values: Iterable[Kind]) -> list[Kind]:
    return sorted(value for value, count in Counter(values).items() if count >= ENOUGH_SEEN)


def _day_of(embryo: Embryo, offset: Offset) -> int:
    """The embryo's, or else that of its latest blastocyst still or frame. 0 if nothing says."""
    if day := number(embryo.facts, "day"):
        return int(day)
    days = [picture.day for picture in embryo.pictures_of(Moment.BLASTOCYST)]
    frame = embryo.moment_frames({Moment.BLASTOCYST: offset}).get(Moment.BLASTOCYST)
    if embryo.time_lapse and frame is not None:
        days.append(embryo.time_lapse.day_of(frame, offset))
    return max(filter(None, days), default=0)


def _age_range(embryos: Sequence[Embryo]) -> tuple[float, float] | None:
    ages = list(filter(None, (number(embryo.facts, "age") for embryo in embryos)))
    if len(ages) < ENOUGH_SEEN:
        return None
    low, high = np.percentile(ages, AGE_PERCENTILES)
    return math.floor(low), math.ceil(high)
