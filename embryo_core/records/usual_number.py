"""How many embryos it is usual to transfer at once, after the ASRM's guidance for blastocysts."""

from collections.abc import Sequence
from typing import NamedTuple

from embryo_core.records.columns import number
from embryo_core.records.embryo import Embryo
from embryo_core.records.genetics import pgt_a
from embryo_core.records.words import Genetics, Species

# The egg provider's age.
TWO_FROM = 38
THREE_FROM = 41


class UsualNumber(NamedTuple):
    most: int
    age: float
    """The youngest egg's, or 0 if one is not known."""
    has_euploid: bool


def usual_number(together: Sequence[Embryo]) -> UsualNumber | None:
    """For a transfer of these. Cattle have none."""
    if any(embryo.species_or_human is not Species.HUMAN for embryo in together):
        return None
    age = min(number(embryo.facts, "age") or 0 for embryo in together)
    has_euploid = any(pgt_a(embryo.facts) is Genetics.EUPLOID for embryo in together)
    if has_euploid or age < TWO_FROM:
        return UsualNumber(1, age, has_euploid)
    return UsualNumber(2 if age < THREE_FROM else 3, age, has_euploid)
