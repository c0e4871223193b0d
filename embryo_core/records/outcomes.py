"""Which embryos have a known outcome. Unknown is never read as "no"."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta

from embryo_core.records.columns import Facts, Value, number
from embryo_core.records.embryo import Embryo
from embryo_core.records.left_out import LeftOut
from embryo_core.records.words import Fate

# Ten months. Failures are reported first, so newer transfers would look worse than they are.
FOLLOW_UP = timedelta(days=304)
TRANSFER_FACTS = ("transfer_date", "embryos_transferred", "babies_born", "twins", "live_birth")
TRANSFER_COLUMNS = (*TRANSFER_FACTS, "transfer_id", "transfer_type")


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
        rows = [embryo.facts for embryo in together]
        labels.update(dict.fromkeys(together, _label_transfer(rows, today, boy_girl_twins_only)))
    return [labels[embryo] for embryo in embryos]


def has_outcome(facts: Facts) -> bool:
    return "live_birth" in facts or "babies_born" in facts


def _was_transferred(facts: Facts) -> bool:
    if facts.get("embryos_transferred") == 0 or facts.get("fate") == Fate.DISCARDED:
        return False
    if facts.get("fate") == Fate.FROZEN:
        # Sheets often repeat a cycle's outcome on the rows of embryos still in the freezer.
        return facts.get("transfer_type") == "frozen" and "transfer_date" in facts
    return any(name in facts for name in ("fate", "transfer_id", *TRANSFER_FACTS))


def transfer_of(embryo: Embryo) -> object:
    """A key that is equal for embryos that were transferred together, and for no others."""
    facts = embryo.facts
    key = embryo.key.folded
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
        return Label(None, LeftOut.NEVER_TRANSFERRED)
    facts = _agreed_facts(rows)
    if facts is None:
        return Label(None, LeftOut.ROWS_DISAGREE)
    if _is_too_recent(facts, today):
        return Label(None, LeftOut.TOO_RECENT)
    transferred = max(number(facts, "embryos_transferred") or 1, len(rows))
    return _label_outcome(facts, transferred, boy_girl_twins_only)


def _agreed_facts(rows: list[Facts]) -> Facts | None:
    """What the rows say of their transfer, or None if two of them disagree."""
    agreed: dict[str, Value] = {}
    for row in rows:
        for name in TRANSFER_FACTS:
            if name in row and agreed.setdefault(name, row[name]) != row[name]:
                return None
    return agreed


def _is_too_recent(facts: Facts, today: date) -> bool:
    if "transfer_date" not in facts:
        return False
    return date.fromisoformat(str(facts["transfer_date"])) > today - FOLLOW_UP


def _label_outcome(facts: Facts, transferred: float, boy_girl_twins_only: bool) -> Label:
    babies = number(facts, "babies_born")
    birth = facts.get("live_birth")
    if not has_outcome(facts):
        return Label(None, LeftOut.OUTCOME_PENDING)
    if babies is not None and birth is not None and (babies > 0) != (birth == "yes"):
        return Label(None, LeftOut.OUTCOMES_DISAGREE)
    if babies == 0 or birth == "no":
        return Label(False, multiple_transfer=transferred > 1)
    if transferred == 1:
        return Label(True)
    if babies is None or babies < transferred:
        return Label(None, LeftOut.NOT_ALL_BORN)
    if boy_girl_twins_only and facts.get("twins") != "boy_girl":
        return Label(None, LeftOut.MAYBE_IDENTICAL_TWINS)
    return Label(True, multiple_transfer=True)


def cycle_row_for(row: Facts, embryos: Sequence[Facts]) -> list[Facts]:
    """What a row about a whole cycle says of each of its embryos.

    Its outcome belongs only to those known to have been in that transfer.
    """
    general = {
        name: value for name, value in row.items() if name not in (*TRANSFER_COLUMNS, "fate")
    }
    in_transfer = [_was_in_transfer(row, facts, is_alone=len(embryos) == 1) for facts in embryos]
    transfers = {
        (facts.get("transfer_id"), facts.get("transfer_date"))
        for facts, was_in in zip(embryos, in_transfer, strict=True)
        if was_in
    }
    if len(transfers) != 1:
        return [general for _ in embryos]
    with_outcome = dict(row)
    if sum(in_transfer) > 1 and general != row:
        with_outcome = {"embryos_transferred": sum(in_transfer)} | row
    return [with_outcome if was_in else general for was_in in in_transfer]


def _was_in_transfer(row: Facts, facts: Facts, is_alone: bool) -> bool:
    """A cycle's only embryo is taken to be the one transferred, unless its fate says otherwise."""
    if not (_was_transferred(facts) or (is_alone and "fate" not in facts)):
        return False
    return all(
        facts[name] == row[name]
        for name in ("transfer_id", "transfer_date")
        if name in row and name in facts
    )
