"""An embryo's timings in hours, whoever gave them, and what follows from them."""

from collections.abc import Mapping
from typing import NamedTuple

from embryo_core.records.columns import YES, number
from embryo_core.records.embryo import Embryo
from embryo_core.records.events import TIMINGS, Source

INTERVALS = {"cc2": ("t2", "t3"), "s2": ("t3", "t4"), "s3": ("t5", "t8")}
"""Each runs from one event to another."""
# Rubio et al. 2012.
DIRECT_CLEAVAGE_HOURS = 5


class Timing(NamedTuple):
    hours: float
    source: Source
    is_doubtful: bool = False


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
        if in_sheet is not None:
            is_contradicted = is_doubtful and event is not None and event.source is Source.SHEET
            timings[name] = Timing(in_sheet, Source.SHEET, is_contradicted)
        elif event and in_film is not None:
            timings[name] = Timing(in_film, event.source, is_doubtful)
    return timings


def intervals_of(timings: Mapping[str, Timing]) -> dict[str, float]:
    """Those whose two ends are known, and in order.

    >>> intervals_of({"t2": Timing(26, Source.SHEET), "t3": Timing(37.5, Source.SHEET)})
    {'cc2': 11.5}
    """
    return {
        name: round(timings[end].hours - timings[start].hours, 2)
        for name, (start, end) in INTERVALS.items()
        if start in timings and end in timings and timings[start].hours <= timings[end].hours
    }


def direct_cleavage_hours(embryo: Embryo) -> float | None:
    """The hours from two cells to three, if they are so few that the cleavage was direct."""
    sure = {name: each.hours for name, each in timings_of(embryo).items() if not each.is_doubtful}
    # A sheet may hold 0 for an event that was not seen.
    two_cells, more_cells = sure.get("t2"), sure.get("t3") or sure.get("t4")
    if not (two_cells and more_cells):
        return None
    gap = more_cells - two_cells
    return gap if 0 <= gap < DIRECT_CLEAVAGE_HOURS else None


def has_reverse_cleavage(embryo: Embryo) -> bool:
    return embryo.facts.get("reverse_cleavage") == YES
