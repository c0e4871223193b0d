"""Timings as a table, and which of its columns a model may learn from."""

from collections.abc import Sequence
from enum import StrEnum

import numpy as np

from embryo_core.common.arrays import Array
from embryo_core.models.inputs import in_columns
from embryo_core.records.embryo import Embryo
from embryo_core.records.timings import TIMING_INPUTS, timing_inputs

FEWEST_KNOWN = 10
# Between the shares of the positive and of the negative embryos that have a timing.
WIDEST_GAP_IN_SHARE_KNOWN = 0.25
SEEN_PERCENTILES = (1, 99)
# On each side, as a share of the span between those. Without it, one embryo in four would lie
# outside for one timing or another.
SEEN_MARGIN = 0.25


class Unused(StrEnum):
    """Why a timing that some embryos have is not learned from. Each value follows its name."""

    TOO_FEW = f"known for fewer than {FEWEST_KNOWN} embryos"
    TELLS_THE_OUTCOME = "known far more often with one outcome than with the other"
    ALL_ALIKE = "the same for all"


def timing_table(embryos: Sequence[Embryo]) -> Array:
    """[embryos, TIMING_INPUTS], NaN where missing or doubtful."""
    rows = [in_columns(timing_inputs(embryo), TIMING_INPUTS) for embryo in embryos]
    return np.array(rows, np.float32).reshape(len(embryos), len(TIMING_INPUTS))


def why_unused(values: Array, labels: Array) -> Unused | None:
    """Both are [cases]. None if the timing may be learned from."""
    is_known = np.isfinite(values)
    if is_known.sum() < FEWEST_KNOWN:
        return Unused.TOO_FEW
    shares_known = [is_known[labels == label].mean() for label in np.unique(labels)]
    if np.ptp(shares_known) > WIDEST_GAP_IN_SHARE_KNOWN:
        return Unused.TELLS_THE_OUTCOME
    low, high = seen_range(values, lowest=-np.inf)
    return Unused.ALL_ALIKE if low == high else None


def seen_range(values: Array, lowest: float = 0) -> tuple[float, float]:
    """Where a timing's known values lie, [cases], but for a slip or two."""
    low, high = np.nanpercentile(values, SEEN_PERCENTILES, method="nearest").tolist()
    margin = SEEN_MARGIN * (high - low)
    return max(low - margin, lowest), high + margin
