"""Which embryos have a known outcome. Unknown is never read as "no"."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import compress

from embryo_core.records.columns import Facts, number
from embryo_core.records.embryo import Embryo
from embryo_core.records.words import Fate

# Ten months. Failures are reported first, so newer transfers would look worse than they are.
FOLLOW_UP = timedelta(days=304)
TRANSFER_FACTS = ("transfer_date", "embryos_transferred", "babies_born", "twins", "live_birth")


@dataclass(frozen=True)
class Label:
    """An embryo's yes or no, or why it has none."""

    value: bool | None
    why_not: str = ""
    multiple_transfer: bool = False


def live_births(
    embryos: Sequence[Embryo], today: date, boy_girl_twins_only: bool = False
) -> list[Label]:
    """Label each embryo, reading those that were transferred together as one transfer."""
    transfers: dict[object, list[Embryo]] = defaultdict(list)
    for embryo in embryos:
        transfers[transfer_of(embryo)].append(embryo)
    labels = {}
    for together in transfers.values():
        label = _label_transfer([embryo.facts for embryo in together], today, boy_girl_twins_only)
        labels.update(dict.fromkeys(together, label))
    return [labels[embryo] for embryo in embryos]


def _was_transferred(facts: Facts) -> bool:
    if facts.get("embryos_transferred") == 0 or facts.get("fate") == Fate.DISCARDED:
        return False
    if facts.get("fate") == Fate.FROZEN:
        # Sheets often repeat a cycle's outcome on the rows of embryos still in the freezer.
        return facts.get("transfer_type") == "frozen" and "transfer_date" in facts
    return "fate" in facts or any(name in facts for name in (*TRANSFER_FACTS, "transfer_id"))


def transfer_of(embryo: Embryo) -> object:
    facts, key = embryo.facts, embryo.key.folded
    owner = key.patient_id or key.cycle_id
    if not _was_transferred(facts):
        return embryo
    if "transfer_id" in facts:
        # A lab may number transfers anew in each cycle.
        return owner, key.cycle_id, facts["transfer_id"]
    if owner and "transfer_date" in facts:
        return owner, facts["transfer_date"]
    return embryo


def _label_transfer(rows: list[Facts], today: date, boy_girl_twins_only: bool) -> Label:
    if not _was_transferred(rows[0]):
        return Label(None, "never transferred")
    said = {name: {row[name] for row in rows if name in row} for name in TRANSFER_FACTS}
    if any(len(values) > 1 for values in said.values()):
        return Label(None, "rows of one transfer disagree")
    facts = {name: values.pop() for name, values in said.items() if values}
    if (
        "transfer_date" in facts
        and date.fromisoformat(str(facts["transfer_date"])) > today - FOLLOW_UP
    ):
        return Label(None, "transferred under ten months ago")
    transferred = max(number(facts, "embryos_transferred") or 1, len(rows))
    babies, birth = number(facts, "babies_born"), facts.get("live_birth")
    if babies is None and birth is None:
        return Label(None, "outcome pending")
    if babies is not None and birth is not None and (babies > 0) != (birth == "yes"):
        return Label(None, "live birth and babies born disagree")
    if babies == 0 or birth == "no":
        return Label(False, multiple_transfer=transferred > 1)
    if transferred == 1:
        return Label(True)
    if babies is None or babies < transferred:
        return Label(None, "transferred with another, and not all are known to be born")
    if boy_girl_twins_only and facts.get("twins") != "boy_girl":
        return Label(None, "twins that may be identical")
    return Label(True, multiple_transfer=True)


def cycle_row_for(row: Facts, embryos: Sequence[Facts]) -> list[Facts]:
    """What a row about a whole cycle says of each of its embryos.

    Its outcome belongs only to those known to have been in that transfer.
    """
    of_transfer = {*TRANSFER_FACTS, "fate", "transfer_id", "transfer_type"}
    marks = [name for name in ("transfer_id", "transfer_date") if name in row]
    went = [
        (len(embryos) == 1 and "fate" not in facts) or _was_transferred(facts) for facts in embryos
    ]
    went = [
        gone and all(facts.get(name, row[name]) == row[name] for name in marks)
        for gone, facts in zip(went, embryos, strict=True)
    ]
    transfers = {(f.get("transfer_id"), f.get("transfer_date")) for f in compress(embryos, went)}
    general = {name: value for name, value in row.items() if name not in of_transfer}
    together = {"embryos_transferred": sum(went)} if sum(went) > 1 and general != row else {}
    return [together | row if gone and len(transfers) == 1 else general for gone in went]
