"""Which columns may join the ten factors, and how each becomes numbers."""

from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence

import numpy as np

from embryo_core.common.arrays import Array
from embryo_core.common.errors import UserError
from embryo_core.common.text import fold
from embryo_core.records import unread
from embryo_core.records.columns import COLUMNS, label
from embryo_core.records.embryo import Embryo
from embryo_core.records.factors import FACTOR_NAMES
from embryo_core.records.more_factors import (
    LEAST_SHARE_OF_NUMBERS,
    FactorColumn,
    Reading,
    as_on_a_card,
    factor_row,
    read_factor,
)
from embryo_core.records.timings import TIMING_INPUTS, timing_inputs
from embryo_core.records.transfer import STAGES
from embryo_core.training.data.labels import find_column
from embryo_core.training.data.patients import patient_of
from embryo_core.training.data.timings import why_unused

KNOWN_ONLY_LATER = (*STAGES, "fate", "embryos_transferred")
NO_MEASURES = ("id", "text", "date")
# A word of fewer patients teaches nothing.
FEWEST_PATIENTS_OF_A_WORD = 10
MOST_WORDS = 20


def may_be_factor(name: str) -> bool:
    """Whether a column could be added. The ten are there already."""
    if name not in COLUMNS:
        return name not in unread.KEPT_NAMES
    is_measure = COLUMNS[name].kind not in NO_MEASURES and name not in ("species", "moment")
    return is_measure and name not in (*KNOWN_ONLY_LATER, *FACTOR_NAMES, "gardner", "pgt_detail")


def possible_factors(embryos: Sequence[Embryo]) -> list[str]:
    """The columns that could be added and, where there are any timings, all of those."""
    present = set().union(*(embryo.facts for embryo in embryos))
    is_timed = any(each.time_lapse for each in embryos) or not present.isdisjoint(TIMING_INPUTS)
    columns = sorted(filter(may_be_factor, present.difference(TIMING_INPUTS)), key=label)
    return [*columns, *TIMING_INPUTS] if is_timed else columns


def factor_columns(
    typed: Sequence[str], labels: Mapping[Embryo, bool], target: str
) -> list[FactorColumn]:
    """For the factors that a user has named. One that cannot be learned from is refused."""
    embryos = list(labels)
    names = dict.fromkeys(_find_factor(embryos, each) for each in typed)
    columns = []
    for name in [name for name in names if name not in FACTOR_NAMES]:
        if fold(name) == fold(target) or name in KNOWN_ONLY_LATER:
            raise UserError(f"{label(name)} is no factor: it is not known until after the choice.")
        if not may_be_factor(name):
            raise UserError(f"{label(name)} is no factor: it measures nothing of an embryo.")
        columns += _columns_of(name, labels)
    return columns


def factor_table(columns: Sequence[FactorColumn], embryos: Sequence[Embryo]) -> Array:
    """[embryos, columns], NaN where missing."""
    names = [column.name for column in columns]
    rows = [factor_row(columns, embryo.facts, _timings(names, embryo)) for embryo in embryos]
    return np.array(rows, np.float32).reshape(len(embryos), len(columns))


def _find_factor(embryos: Sequence[Embryo], typed: str) -> str:
    """A timing may come from the time-lapses, and so be in no sheet."""
    timings = {name.casefold(): name for name in TIMING_INPUTS}
    return timings.get(typed.strip().casefold()) or find_column(embryos, typed)


def _columns_of(name: str, labels: Mapping[Embryo, bool]) -> list[FactorColumn]:
    readings = {
        embryo: reading
        for embryo in labels
        if (reading := read_factor(name, embryo.facts, _timings([name], embryo))) is not None
    }
    numbers = sum(not isinstance(reading, str) for reading in readings.values())
    if numbers >= LEAST_SHARE_OF_NUMBERS * len(readings):
        columns = [FactorColumn(name)]
    else:
        columns = sorted(
            FactorColumn(name, as_on_a_card(name, word)) for word in _common_words(readings)
        )
    if not 0 < len(columns) <= MOST_WORDS:
        raise UserError(
            f"{label(name)} is no factor: it takes numbers, or up to {MOST_WORDS} words that"
            f" {FEWEST_PATIENTS_OF_A_WORD} patients have each."
        )
    table = factor_table(columns, list(labels))
    # For words, the place of each embryo's own.
    values = table @ np.arange(1, len(columns) + 1)
    if why := why_unused(values, np.array(list(labels.values()), int)):
        raise UserError(f"{label(name)} is no factor: it is {why}.")
    return columns


def _common_words(readings: Mapping[Embryo, Reading]) -> list[str]:
    patients: dict[str, set[Hashable]] = defaultdict(set)
    for embryo, reading in readings.items():
        if isinstance(reading, str):
            patients[reading].add(patient_of(embryo))
    return sorted(word for word in patients if len(patients[word]) >= FEWEST_PATIENTS_OF_A_WORD)


def _timings(names: Sequence[str], embryo: Embryo) -> dict[str, float]:
    """They take a while to work out, so only if one of the names needs them."""
    return timing_inputs(embryo) if set(names) & set(TIMING_INPUTS) else {}
