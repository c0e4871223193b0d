"""Look again at t3 and t4, where the decoding's usual lengths may have hidden a direct cleavage."""

from collections.abc import Mapping

import numpy as np

from embryo_core.common.arrays import Array
from embryo_core.records.timings import DIRECT_CLEAVAGE_HOURS
from embryo_core.time_lapse.decoding import Onset
from embryo_core.time_lapse.evidence import Timeline

# Change peaks while the furrow forms, and t4 is the frame in which it is complete.
FURROW_HOURS = 0.36
# Fragments pass for cells, so only a person can tell them from a direct cleavage.
MOST_CONFIDENCE_IF_UNCLEAR = 0.5
# Two cells never showed if their probability stayed below this.
NEVER_SHOWN = 0.2
# A leap is a division of its own from so many hours after t2, and at these log-odds.
CLEAR_OF_T2_HOURS = 2
PLAIN_LEAP = 2


def with_second_cleavage(
    decoded: Mapping[str, Onset], timeline: Timeline, two_cells: Array
) -> dict[str, Onset]:
    """`decoded` is in order. `two_cells` is the probability that each of the frames shows two."""
    onsets, hours = dict(decoded), timeline.hours
    if "t4" in onsets:
        complete = int(np.flatnonzero(hours <= hours[onsets["t4"].at] + FURROW_HOURS)[-1])
        later = list(onsets.values())[list(onsets).index("t4") + 1 :]
        onsets["t4"] = onsets["t4"]._replace(at=min([complete, *(onset.at for onset in later)]))
    if "t2" not in onsets or "t3" not in onsets:
        return onsets

    t2, t3 = onsets["t2"].at, onsets["t3"].at
    if hours[t3] - hours[t2] >= DIRECT_CLEAVAGE_HOURS:
        if two_cells[t2:t3].mean() > 0.5:
            return onsets
        onsets["t3"] = onsets["t3"]._replace(at=_third_cell(t2, t3, timeline, two_cells))
    for name in {"t3", "t4"} & onsets.keys():
        confidence = min(onsets[name].confidence, MOST_CONFIDENCE_IF_UNCLEAR)
        onsets[name] = onsets[name]._replace(confidence=confidence)
    return onsets


def _third_cell(t2: int, t3: int, timeline: Timeline, two_cells: Array) -> int:
    """In an embryo that mostly showed more than two cells before the decoded t3."""
    if two_cells[t2:t3].max() < NEVER_SHOWN:
        return t2
    for index in range(t2 + 1, t3):
        is_clear = timeline.hours[index] - timeline.hours[t2] >= CLEAR_OF_T2_HOURS
        is_leap = timeline.division_odds[index] > PLAIN_LEAP
        if is_clear and is_leap and two_cells[t2:index].mean() > 0.5 > two_cells[index:t3].mean():
            return index
    return t3
