"""An embryo's timings in hours, whoever gave them, and what follows from them."""

from collections import Counter
from collections.abc import Iterable, Mapping
from itertools import combinations
from typing import NamedTuple

from embryo_core.records.columns import YES, number
from embryo_core.records.embryo import Embryo
from embryo_core.records.events import EVENT_KINDS, IN_ANY_ORDER, TIMINGS, Source

INTERVALS = {"cc2": ("t2", "t3"), "s2": ("t3", "t4"), "s3": ("t5", "t8")}
"""Each runs from one event to another."""
DIRECT_CLEAVAGE = "direct_cleavage"
REVERSE_CLEAVAGE = "reverse_cleavage"
CLEAVAGE_SIGNS = (DIRECT_CLEAVAGE, REVERSE_CLEAVAGE)
TIMING_INPUTS = (*TIMINGS, *INTERVALS, *CLEAVAGE_SIGNS)
"""All that a model can learn from an embryo's timings."""
OF_A_BLASTOCYST = TIMINGS[TIMINGS.index("tSB") :]
# Rubio et al. 2012.
DIRECT_CLEAVAGE_HOURS = 5


class Timing(NamedTuple):
    hours: float
    source: Source
    is_doubtful: bool = False


Timings = Mapping[str, Timing]


def timings_of(embryo: Embryo) -> dict[str, Timing]:
    """In order of development: what a person confirmed, else the sheet's, else the detected."""
    recording, events = embryo.time_lapse, embryo.events
    timings = {}
    for name in TIMINGS:
        event = events.get(name)
        in_sheet = number(embryo.facts, name)
        in_film = recording.hours_at(event.frame) if recording and event else None
        if event and event.source is Source.CONFIRMED and (in_film is not None or not event.frames):
            in_sheet = None
        is_doubtful = event is not None and event.is_doubtful
        if in_sheet:
            is_contradicted = is_doubtful and event is not None and event.source is Source.SHEET
            timings[name] = Timing(in_sheet, Source.SHEET, is_contradicted)
        # A sheet may hold 0 for an event that was not seen.
        elif in_sheet is None and event and in_film is not None:
            timings[name] = Timing(in_film, event.source, is_doubtful)
    return with_slips_in_doubt(timings)


def with_slips_in_doubt(timings: Timings) -> dict[str, Timing]:
    """A timing is doubtful if no embryo is so early, and a sheet's if it is out of order.

    >>> typed = {"t2": 62, "t3": 37, "t4": 38}
    >>> checked = with_slips_in_doubt({n: Timing(h, Source.SHEET) for n, h in typed.items()})
    >>> [name for name, timing in checked.items() if timing.is_doubtful]
    ['t2']
    """
    sure = {name: each.hours for name, each in timings.items() if not each.is_doubtful}
    too_early = {name for name, hours in sure.items() if hours < EVENT_KINDS[name].earliest}
    slips = too_early | _out_of_order({name: sure[name] for name in sure if name not in too_early})
    checked = dict(timings)
    for name in slips:
        if name in too_early or timings[name].source is Source.SHEET:
            checked[name] = timings[name]._replace(is_doubtful=True)
    return checked


def intervals_of(timings: Timings) -> dict[str, float]:
    """Those whose two ends are known, and in order.

    >>> intervals_of({"t2": Timing(26, Source.SHEET), "t3": Timing(37.5, Source.SHEET)})
    {'cc2': 11.5}
    """
    return {
        name: round(timings[end].hours - timings[start].hours, 2)
        for name, (start, end) in INTERVALS.items()
        if start in timings and end in timings and timings[start].hours <= timings[end].hours
    }


def sure_hours(timings: Timings) -> dict[str, float]:
    """Of the timings that are not doubtful, and of the intervals between those."""
    sure = {name: timing for name, timing in timings.items() if not timing.is_doubtful}
    return {name: timing.hours for name, timing in sure.items()} | intervals_of(sure)


def timing_inputs(embryo: Embryo) -> dict[str, float]:
    """Those of TIMING_INPUTS that are known, in training and in scoring alike.

    A sign is 1 or 0. Labs note reverse cleavage only where they see it, so silence counts as 0.
    """
    inputs = sure_hours(timings_of(embryo))
    if not inputs:
        return {}
    gap = _hours_as_two_cells(inputs)
    if gap is not None:
        inputs[DIRECT_CLEAVAGE] = float(gap < DIRECT_CLEAVAGE_HOURS)
    return inputs | {REVERSE_CLEAVAGE: float(has_reverse_cleavage(embryo))}


def place_reached(names: Iterable[str]) -> int:
    """The place in TIMINGS of the latest timing among the names, or -1 if there is none."""
    return max((TIMINGS.index(name) for name in names if name in TIMINGS), default=-1)


def direct_cleavage_hours(embryo: Embryo) -> float | None:
    """The hours from two cells to three, if they are so few that the cleavage was direct."""
    gap = _hours_as_two_cells(sure_hours(timings_of(embryo)))
    return gap if gap is not None and gap < DIRECT_CLEAVAGE_HOURS else None


def has_reverse_cleavage(embryo: Embryo) -> bool:
    return embryo.facts.get(REVERSE_CLEAVAGE) == YES


def _hours_as_two_cells(hours: Mapping[str, float]) -> float | None:
    two_cells, more_cells = hours.get("t2"), hours.get("t3", hours.get("t4"))
    if two_cells is None or more_cells is None or more_cells < two_cells:
        return None
    return round(more_cells - two_cells, 2)


def _out_of_order(hours: Mapping[str, float]) -> set[str]:
    """Of two that disagree, the one that disagrees with more others. Failing that, both."""
    ordered = {name: value for name, value in hours.items() if name not in IN_ANY_ORDER}
    if list(ordered.values()) == sorted(ordered.values()):
        return set()
    pairs = [pair for pair in combinations(ordered, 2) if ordered[pair[0]] > ordered[pair[1]]]
    disagreements = Counter(name for pair in pairs for name in pair)
    return {
        name
        for pair in pairs
        for name in pair
        if disagreements[name] == max(disagreements[each] for each in pair)
    }
