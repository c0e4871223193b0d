"""What a sheet can say about an embryo, and the values that each column allows."""

from dataclasses import dataclass
from typing import Literal

Value = str | int | float
Facts = dict[str, Value]
Kind = Literal["id", "text", "number", "count", "choice", "grade", "date"]

PMOL_PER_NG = 7.14
TIMINGS = (
    "tPB2",
    "tPNa",
    "tPNf",
    *(f"t{cells}" for cells in range(2, 10)),
    "tM",
    "tSB",
    "tB",
    "tEB",
)
IDS = ("patient_id", "cycle_id", "embryo_id")
PGT_RESULTS = ("euploid", "untested", "no_result", "mosaic", "aneuploid", "affected")
GENETICS = ("pgt", "pgt_m")
# A result that could not be read must not pass for an untested embryo, so it is kept under this.
UNREAD_GENETICS = "PGT not understood"


@dataclass(frozen=True)
class Column:
    name: str
    label: str
    kind: Kind
    low: float = 0
    high: float = 0
    choices: tuple[str, ...] = ()
    of_cycle: bool = False
    """Whether a cycle's embryos all share the value."""


def _choice(name: str, label: str, *choices: str, of_cycle: bool = False) -> Column:
    return Column(name, label, "choice", choices=choices, of_cycle=of_cycle)


COLUMNS = {
    column.name: column
    for column in (
        Column("patient_id", "Patient", "id"),
        Column("cycle_id", "Cycle", "id"),
        Column("embryo_id", "Embryo", "id"),
        Column("image", "Picture file", "text"),
        _choice("moment", "Moment", "pn", "two_cell", "four_cell", "morula", "blastocyst"),
        _choice("species", "Species", "human", "bovine"),
        Column("age", "Age of egg provider", "number", 15, 60, of_cycle=True),
        Column("bmi", "BMI", "number", 12, 70, of_cycle=True),
        Column("amh_ng_ml", "AMH (ng/mL)", "number", 0, 60, of_cycle=True),
        Column("amh_pmol_l", "AMH (pmol/L)", "number", 0, 60 * PMOL_PER_NG, of_cycle=True),
        _choice("egg_source", "Egg source", "own", "donor", of_cycle=True),
        Column("previous_transfers", "Previous transfers", "count", 0, 50),
        Column("pronuclei", "Pronuclei", "count", 0, 6),
        Column("day3_cells", "Cells on day 3", "count", 1, 32),
        _choice("day3_grade", "Grade on day 3", "A", "B", "C", "D"),
        Column("day", "Day", "count", 1, 9),
        Column("gardner", "Gardner grade", "grade"),
        Column("expansion", "Expansion", "grade"),
        Column("icm", "Inner cell mass", "grade"),
        Column("te", "Trophectoderm", "grade"),
        Column("diameter_um", "Diameter (µm)", "number", 60, 500),
        _choice("pgt", "PGT result", *PGT_RESULTS),
        _choice("pgt_m", "PGT-M result", "unaffected", "carrier", "affected"),
        Column("iets", "IETS grade", "count", 1, 4),
        _choice("quality", "Quality", "good", "poor"),
        _choice("fate", "Fate", "transferred", "frozen", "discarded"),
        Column("transfer_id", "Transfer", "id"),
        Column("transfer_date", "Transfer date", "date"),
        _choice("transfer_type", "Transfer type", "fresh", "frozen"),
        Column("embryos_transferred", "Embryos transferred", "count", 0, 6),
        Column("babies_born", "Babies born", "count", 0, 6),
        _choice("twins", "Twins", "boy_girl", "same_sex"),
        _choice("live_birth", "Live birth", "yes", "no"),
        *(Column(name, f"{name} (h)", "number", 0, 220) for name in TIMINGS),
    )
}


def label(name: str) -> str:
    """A column's name for people. A lab's own columns keep theirs."""
    return COLUMNS[name].label if name in COLUMNS else name


def number(facts: Facts, name: str) -> float | None:
    value = facts.get(name)
    return None if value is None or isinstance(value, str) else float(value)


def updated(facts: Facts, new: Facts) -> Facts:
    """A readable PGT result settles an unreadable one from before."""
    settles = not new.keys().isdisjoint(GENETICS)
    return {name: v for name, v in facts.items() if not (settles and name == UNREAD_GENETICS)} | new


def genetics(facts: Facts) -> str:
    return "affected" if facts.get("pgt_m") == "affected" else str(facts.get("pgt", "untested"))


def of_cycle(facts: Facts) -> Facts:
    """Those of the facts that hold for all of a cycle's embryos."""
    return {name: v for name, v in facts.items() if name in COLUMNS and COLUMNS[name].of_cycle}
