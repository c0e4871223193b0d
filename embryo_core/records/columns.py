"""What a sheet can say about an embryo, and the values that each column allows."""

from dataclasses import dataclass
from typing import Literal

from embryo_core.records.events import TIMINGS
from embryo_core.records.words import Fate, Moment, Species

Value = str | int | float
Facts = dict[str, Value]
"""What is known of an embryo, by column name."""
TakenBack = frozenset[tuple[str, Value]]
"""Facts that a person has corrected, cleared or withdrawn, which an older sheet may still hold."""
Kind = Literal["id", "text", "number", "count", "choice", "grade", "date"]

PMOL_PER_NG = 7.14
OWN_EGGS = "own"
DONOR_EGGS = "donor"
YES = "yes"
NO = "no"
IDS = ("patient_id", "cycle_id", "embryo_id")
OF_PATIENT = ("patient_name", "date_of_birth")
OF_DAY_3 = ("day3_cells", "day3_grade", "day3_fragments")
GENETICS = ("pgt", "pgt_m")
PGT_RESULTS = ("euploid", "untested", "no_result", "mosaic", "aneuploid", "affected")


@dataclass(frozen=True)
class Column:
    """A sheet's column. A number lies from `low` to `high`, and a choice is one of `choices`."""

    name: str
    label: str
    kind: Kind
    low: float = 0
    high: float = 0
    choices: tuple[str, ...] = ()
    of_cycle: bool = False
    """Whether a cycle's embryos all share the value."""


def _choice(name: str, label: str, *choices: str, of_cycle: bool = False) -> Column:
    return Column(name, label, "choice", choices=tuple(map(str, choices)), of_cycle=of_cycle)


COLUMNS = {
    column.name: column
    for column in (
        Column("patient_id", "Patient", "id"),
        Column("patient_name", "Patient's name", "text"),
        Column("date_of_birth", "Date of birth", "date"),
        Column("cycle_id", "Cycle", "id"),
        Column("embryo_id", "Embryo", "id"),
        Column("image", "Picture file", "text"),
        _choice("moment", "Moment", *Moment),
        _choice("species", "Species", *Species),
        Column("age", "Age of egg provider", "number", 15, 60, of_cycle=True),
        Column("bmi", "BMI", "number", 12, 70, of_cycle=True),
        Column("amh_ng_ml", "AMH (ng/mL)", "number", 0, 60, of_cycle=True),
        # It is read as the one above.
        Column("amh_pmol_l", "AMH (pmol/L)", "number", 0, 60 * PMOL_PER_NG),
        _choice("egg_source", "Egg source", OWN_EGGS, DONOR_EGGS, of_cycle=True),
        Column("previous_transfers", "Previous transfers", "count", 0, 50),
        # 2.1 is two pronuclei and a small third.
        Column("pronuclei", "Pronuclei", "number", 0, 6),
        Column("day3_cells", "Cells on day 3", "count", 1, 32),
        _choice("day3_grade", "Grade on day 3", "A", "B", "C", "D"),
        Column("day3_fragments", "Fragments on day 3 (%)", "number", 0, 100),
        Column("day", "Day", "count", 1, 9),
        Column("gardner", "Gardner grade", "grade"),
        Column("expansion", "Expansion", "grade"),
        Column("icm", "Inner cell mass", "grade"),
        Column("te", "Trophectoderm", "grade"),
        Column("diameter_um", "Diameter (µm)", "number", 60, 500),
        _choice("pgt", "PGT result", *PGT_RESULTS),
        _choice("pgt_detail", "PGT detail", "pending", "segmental", "low", "high"),
        _choice("pgt_m", "PGT-M result", "unaffected", "carrier", "affected"),
        Column("iets", "IETS grade", "count", 1, 4),
        Column("iets_stage", "IETS stage", "count", 1, 9),
        _choice("quality", "Quality", "excellent", "good", "fair", "poor"),
        _choice("fate", "Fate", *Fate),
        Column("transfer_id", "Transfer", "id"),
        Column("transfer_date", "Transfer date", "date"),
        _choice("transfer_type", "Transfer type", "fresh", "frozen"),
        Column("embryos_transferred", "Embryos transferred", "count", 0, 6),
        _choice("pregnancy_test", "Pregnancy test", "positive", "negative"),
        Column("heartbeats", "Heartbeats", "count", 0, 6),
        _choice("pregnancy_loss", "Pregnancy lost", YES, NO),
        Column("babies_born", "Babies born", "count", 0, 6),
        _choice("twins", "Twins", "boy_girl", "same_sex"),
        _choice("live_birth", "Live birth", YES, NO),
        _choice("lost_to_follow_up", "Lost to follow-up", YES, NO),
        Column("fragments_seen", "Fragments seen in the film (%)", "number", 0, 100),
        _choice("multinucleation_seen", "Multinucleation seen", YES, NO),
        _choice("reverse_cleavage", "Reverse cleavage", YES, NO),
        Column("collapses", "Collapses", "count", 0, 50),
        *(Column(name, f"{name} (h)", "number", 0, 220) for name in TIMINGS),
    )
}


def label(name: str) -> str:
    """A column's name for people. A lab's own columns keep theirs."""
    return COLUMNS[name].label if name in COLUMNS else name


def spelt_out(facts: Facts) -> str:
    """For a message.

    >>> spelt_out({"fate": "frozen", "babies_born": 1})
    'Fate: frozen; Babies born: 1'
    """
    return "; ".join(f"{label(name)}: {value}" for name, value in facts.items())


def number(facts: Facts, name: str) -> float | None:
    """The fact as a number, or None if it is missing or is text."""
    value = facts.get(name)
    if value is None or isinstance(value, str):
        return None
    return float(value)


def egg_source(facts: Facts) -> str:
    """Eggs are taken to be the patient's own unless the sheet says otherwise."""
    return str(facts.get("egg_source", OWN_EGGS))


OF_CYCLE = tuple(name for name, column in COLUMNS.items() if column.of_cycle)


def of_cycle(facts: Facts) -> Facts:
    """Those of the facts that hold for all of a cycle's embryos."""
    return {name: facts[name] for name in OF_CYCLE if name in facts}


def of_embryo(facts: Facts) -> Facts:
    """Those of the facts that stay with the embryo, whoever it is found to be of."""
    return {name: value for name, value in facts.items() if name not in OF_CYCLE + OF_PATIENT}
