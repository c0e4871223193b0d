"""Tell a research archive from the clinic's own work, by what an upload brings."""

from collections.abc import Sequence
from typing import NamedTuple

# More than any lab begins in a day, or any woman has.
MOST_NEW_CYCLES = 50
MOST_IN_A_COHORT = 60
FEW_CYCLES = 15
FEWEST_PAST_CYCLES = 10


class Arrival(NamedTuple):
    """A cycle that an import began."""

    cycle: int
    size: int
    has_ids: bool
    has_a_fate: bool
    is_past: bool
    """Whether it has an outcome that is closed."""


def archived_among(arrivals: Sequence[Arrival], is_for_research: bool) -> list[int]:
    """`is_for_research` is whether they went to a dataset that holds none of the clinic's work.

    >>> history = [Arrival(cycle, 1, True, True, True) for cycle in range(12)]
    >>> 99 in archived_among([*history, Arrival(99, 6, True, False, False)], False)
    False
    """
    past = sum(arrival.is_past for arrival in arrivals)
    is_history = past >= FEWEST_PAST_CYCLES and 2 * past > len(arrivals)
    is_bulk = is_history or len(arrivals) > (FEW_CYCLES if is_for_research else MOST_NEW_CYCLES)
    # A lab's whole record ends in the cycles of this week.
    undecided = sum(not arrival.has_a_fate for arrival in arrivals)
    keeps_undecided = not is_for_research and undecided <= MOST_NEW_CYCLES

    def is_archived(arrival: Arrival) -> bool:
        if arrival.size > MOST_IN_A_COHORT or (is_for_research and not arrival.has_ids):
            return True
        return is_bulk and (arrival.has_a_fate or not keeps_undecided)

    return [arrival.cycle for arrival in arrivals if is_archived(arrival)]
