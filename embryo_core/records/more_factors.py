"""Any other column, timing or PGT result, as numbers that a model can take."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from embryo_core.common.files import digest_of
from embryo_core.common.text import fold
from embryo_core.records.columns import COLUMNS, OWN_EGGS, Facts, Value
from embryo_core.records.genetics import pgt_a
from embryo_core.records.grades import part_value
from embryo_core.records.timings import TIMING_INPUTS

Reading = float | str
DIGEST_LENGTH = 12
LEAST_SHARE_OF_NUMBERS = 0.8
"""With fewer, a lab's own column is one of words."""


class FactorColumn(NamedTuple):
    """A factor's number or, with `word`, whether the factor is that word, `as_on_a_card`."""

    name: str
    word: str = ""


def read_factor(name: str, facts: Facts, timings: Mapping[str, float]) -> Reading | None:
    """A number, a word in lower case, or None if the embryo has neither.

    >>> read_factor("Lining (mm)", {"lining (mm)": "8,5"}, {}), read_factor("pgt", {}, {})
    (8.5, 'untested')
    """
    if name in TIMING_INPUTS:
        return timings.get(name)
    if name == "pgt":
        return pgt_a(facts).value
    if name == "expansion":
        return part_value(facts, name)
    if name == "egg_source":
        return str(facts.get(name, OWN_EGGS))
    value = facts.get(name)
    if value is None and name not in COLUMNS:
        value = next((facts[other] for other in facts if fold(other) == fold(name)), None)
    return None if value is None else number_or_word(value)


def number_or_word(value: Value) -> Reading:
    """Of a lab's own column, which is kept as it was typed.

    >>> number_or_word("12,5 %"), number_or_word(" ICSI"), number_or_word("nan")
    (12.5, 'icsi', 'nan')
    """
    text = str(value).strip()
    try:
        number = float(text.replace(",", ".").rstrip("% "))
    except ValueError:
        return text.casefold()
    return number if math.isfinite(number) else text.casefold()


def factor_row(
    columns: Sequence[FactorColumn], facts: Facts, timings: Mapping[str, float]
) -> list[float]:
    """One number for each column. A missing value is NaN, and so is a word that has no column."""
    row = []
    for column in columns:
        reading = read_factor(column.name, facts, timings)
        if not isinstance(reading, str):
            row.append(math.nan if reading is None or column.word else reading)
            continue
        given = FactorColumn(column.name, as_on_a_card(column.name, reading))
        row.append(float(given == column) if given in columns else math.nan)
    return row


def as_on_a_card(name: str, word: str) -> str:
    """A word in a lab's own column may name a donor or a doctor, so a card has only its digest."""
    if name in COLUMNS:
        return word
    return digest_of(word.encode())[:DIGEST_LENGTH]
