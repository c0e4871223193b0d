"""Record what rows say of fates, transfers and outcomes.

A sheet has a row for each embryo, so it repeats a transfer's facts on each of its embryos, and
often on the cycle's other embryos too. Here they become one `Transfer`, or are left out.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from embryo_core.common.text import capitalised
from embryo_core.records import fates
from embryo_core.records.columns import Facts, label, spelt_out
from embryo_core.records.embryo import Embryo, Key
from embryo_core.records.record import Cycle, Patient, StoredEmbryo
from embryo_core.records.transfer import (
    DETAILS,
    MOST_IN_A_TRANSFER,
    NO_OUTCOME,
    STAGES,
    TRANSFER_COLUMNS,
    ContradictionError,
    Outcome,
    Transfer,
)
from embryo_core.records.transfer_claims import (
    SiblingsTransfers,
    identity,
    is_birth,
    says_much,
    told_as_transferred,
    without_fate,
)
from embryo_core.records.transfer_groups import Part, one_transfer_each
from embryo_core.records.words import Fate, Species

# What a transfer is called when it is recorded on a page. The lab's own id may replace it.
DECIDED_NAME = re.compile(r"D\d+")

MOST_BIRTHS_A_CYCLE = 3

MayOverrule = Callable[[str], bool]
"""Told how a row and the record differ. It returns whether the row is to stand."""


class Remark(NamedTuple):
    """Something in an embryo's row that could not be recorded as it was written."""

    embryo: StoredEmbryo
    text: str
    is_doubt: bool = False
    """Whether the embryo's own fate is in doubt, so that it should stay listed for a person."""


def record_rows(rows: Mapping[StoredEmbryo, Facts], may_overrule: MayOverrule) -> list[Remark]:
    """`rows` may hold any facts. Only the fate and the transfer's columns are read."""
    by_owner: dict[Patient | Cycle, dict[StoredEmbryo, Facts]] = defaultdict(dict)
    for embryo, facts in rows.items():
        if said := {name: facts[name] for name in ("fate", *TRANSFER_COLUMNS) if name in facts}:
            by_owner[embryo.cycle.owner][embryo] = said
    remarks = []
    for owners_rows in by_owner.values():
        remarks += _OwnersRows(owners_rows, may_overrule).record()
    return remarks


def give_transfers(embryos: Iterable[Embryo]) -> None:
    """Give embryos that are not stored the transfers that storing them would."""
    patients: dict[str, Patient] = {}
    cycles: dict[Key, Cycle] = {}
    entries = {}
    for embryo in embryos:
        if embryo.id is not None or embryo.facts.keys().isdisjoint(("fate", *TRANSFER_COLUMNS)):
            continue
        key = embryo.key.folded.cohort
        if key not in cycles:
            patient = patients.setdefault(key.patient_id, Patient(key.patient_id))
            cycles[key] = Cycle(patient if key.patient_id else None, key.cycle_id)
        entries[embryo] = StoredEmbryo(cycles[key], embryo.key.embryo_id, embryo.species_or_human)
    record_rows({entry: embryo.facts for embryo, entry in entries.items()}, lambda _: False)
    for embryo, entry in entries.items():
        embryo.transfer = entry.transfer


@dataclass
class _OwnersRows:
    """The rows about one patient's embryos or, with no patient, one cohort's."""

    rows: dict[StoredEmbryo, Facts]
    may_overrule: MayOverrule
    remarks: list[Remark] = field(default_factory=list)

    def record(self) -> list[Remark]:
        self._strip_earlier_transfers()
        transferred = self._without_repeats(told_as_transferred(self.rows))
        for embryo in [embryo for embryo in self.rows if embryo not in transferred]:
            self._record_fate_alone(embryo)
        allowed = {
            embryo: self.rows[embryo]
            for embryo in transferred
            if self._may_become(embryo, Fate.TRANSFERRED)
        }
        for parts in one_transfer_each(self._parts(allowed)):
            if any(part.rows for part in parts):
                self._record_transfer(parts)
        self._remark_on_unused([embryo for embryo in self.rows if embryo not in transferred])
        return self.remarks

    def _strip_earlier_transfers(self) -> None:
        """A thawed embryo's row may go on repeating the transfer that a sibling had before."""
        transfers = SiblingsTransfers()
        for embryo, row in self.rows.items():
            is_thawed = embryo.state is Fate.FROZEN and row.get("fate") == Fate.TRANSFERRED
            if not (is_thawed or embryo.doubts):
                continue
            said = without_fate(row)
            text = (
                f"Its row gives it the transfer that another embryo had before: {spelt_out(said)}."
            )
            may_repeat = is_thawed and says_much(said)
            earlier = transfers.holding(said, embryo.cycle) if may_repeat else None
            is_over = (
                earlier and earlier.outcome.is_closed and earlier.embryo_count == earlier.members
            )
            if is_over or embryo.has_open_doubt(text):
                self.rows[embryo] = {"fate": Fate.TRANSFERRED.value}
                self.remarks.append(Remark(embryo, text, is_doubt=True))

    def _without_repeats(self, embryos: list[StoredEmbryo]) -> dict[StoredEmbryo, None]:
        """Beside a row that says "transferred", one with the same facts and no such word only
        repeats its cycle's, unless the transfer's size leaves room for it."""
        alike: dict[Hashable, list[StoredEmbryo]] = defaultdict(list)
        for embryo in embryos:
            said = frozenset(without_fate(self.rows[embryo]).items())
            alike[embryo if embryo.cycle.is_anonymous else (embryo.cycle, said)].append(embryo)
        kept = set()
        for group in alike.values():
            size = int(self.rows[group[0]].get("embryos_transferred", 0))
            said_so = [each for each in group if self.rows[each].get("fate") == Fate.TRANSFERRED]
            known_so = [each for each in group if each.fate is Fate.TRANSFERRED]
            is_one_transfer = identity(self.rows[group[0]]) and group[0].species is Species.HUMAN
            if size == len(group):
                kept.update(group)
            elif said_so or known_so:
                kept.update(said_so or known_so)
            elif not is_one_transfer or len(group) <= (size or MOST_IN_A_TRANSFER):
                kept.update(group)
                self._remark_on_many_births(group)
        return {embryo: None for embryo in embryos if embryo in kept}

    def _remark_on_many_births(self, alike: list[StoredEmbryo]) -> None:
        first = alike[0]
        is_one_cycle = first.cycle.cycle_id and first.species is Species.HUMAN
        if is_one_cycle and len(alike) > MOST_BIRTHS_A_CYCLE and is_birth(self.rows[first]):
            text = (
                f"{len(alike)} rows of its cycle give a birth. If they only repeat one, give fates."
            )
            self.remarks.append(Remark(first, text, is_doubt=True))

    def _record_fate_alone(self, embryo: StoredEmbryo) -> None:
        if "fate" not in self.rows[embryo]:
            return
        fate = Fate(str(self.rows[embryo]["fate"]))
        if fate is not embryo.state and self._may_become(embryo, fate):
            fates.take_back(embryo, fate)

    def _may_become(self, embryo: StoredEmbryo, fate: Fate) -> bool:
        if fate is embryo.state:
            return True
        if not fates.may_become(embryo, fate):
            return self.may_overrule(_other_fate(embryo, fate))
        if ("fate", fate) not in embryo.taken_back:
            return True
        text = f"It was recorded as {fate}, and that was taken back. The sheet says {fate}."
        if self.may_overrule(f"{capitalised(str(embryo.key))}: {text}"):
            return True
        if fate is not Fate.FROZEN:
            # It stays in the choice, so whoever chooses must know.
            embryo.doubt(text)
        return False

    def _parts(self, rows: Mapping[StoredEmbryo, Facts]) -> list[Part]:
        """One for each transfer that the owner has, and one for each row of an embryo in none."""
        if not rows:
            return []
        parts: dict[Hashable, Part] = {}
        for embryo in (each for each in next(iter(rows)).cycle.owners_embryos if each.transfer):
            parts.setdefault(embryo.transfer, Part(embryo.transfer)).embryos.append(embryo)
        for embryo, row in rows.items():
            if embryo.transfer is None:
                parts[embryo] = Part(None, [embryo])
            parts[embryo.transfer or embryo].rows.append(without_fate(row))
        return list(parts.values())

    def _record_transfer(self, parts: list[Part]) -> None:
        embryos = [embryo for part in parts for embryo in part.embryos]
        stored = [part.transfer for part in parts if part.transfer]
        transfer = stored[0] if stored else Transfer()
        for other in stored[1:]:
            transfer.details = other.details | transfer.details
            transfer.outcome = transfer.outcome.followed_by(other.outcome)
        said = self._agreed([row for part in parts for row in part.rows], embryos)
        self._update(transfer, said, embryos)
        for embryo in embryos:
            is_stated = embryo.fate or "fate" in self.rows.get(embryo, ())
            fates.move(embryo, Fate.TRANSFERRED if is_stated else None, transfer, correcting=True)

    def _agreed(self, rows: list[Facts], embryos: list[StoredEmbryo]) -> Facts:
        """What one transfer's rows agree on. An outcome is taken whole or not at all."""

        def leave_out(names: Iterable[str], why: str) -> None:
            for name in names:
                said.pop(name, None)
            self.remarks.append(Remark(embryos[0], why))

        said = {name: value for row in rows for name, value in row.items()}
        for name in list(said):
            values = list(dict.fromkeys(str(row[name]) for row in rows if name in row))
            if len(values) > 1 and name in said:
                why = f'The rows of its transfer give "{label(name)}" as {" and ".join(values)}.'
                if name in STAGES:
                    leave_out(STAGES, f"{why} The outcome was left out.")
                else:
                    leave_out([name], f"{why} That was left out.")
        try:
            Outcome.of(said)
        except ContradictionError as error:
            leave_out(STAGES, f"{error}. The outcome was left out.")
        if (size := int(said.get("embryos_transferred", len(embryos)))) < len(embryos):
            why = f"Its transfer has {len(embryos)} embryos, and not {size} as the rows say."
            leave_out(["embryos_transferred"], why)
        if len(embryos) > MOST_IN_A_TRANSFER and not all(embryo.transfer for embryo in embryos):
            text = f"It is one of {len(embryos)} embryos in one transfer, which cannot be right."
            self.remarks += [Remark(embryo, text, is_doubt=True) for embryo in embryos]
        return said

    def _update(self, transfer: Transfer, said: Facts, embryos: list[StoredEmbryo]) -> None:
        """Add the news. If any of it undoes what is recorded, none is taken unasked."""
        known = transfer.details
        if DECIDED_NAME.fullmatch(transfer.name or "") and "transfer_id" in said:
            known["transfer_id"] = said["transfer_id"]
        if int(said.get("embryos_transferred", 0)) == len(embryos) > transfer.members:
            known["embryos_transferred"] = len(embryos)
        outcome = _followed(transfer.outcome, Outcome.of(said))
        differs = any(known.get(name, said[name]) != said[name] for name in DETAILS if name in said)
        is_taken_back = not transfer.taken_back.isdisjoint(said.items() - transfer.facts.items())
        if differs or outcome is None or is_taken_back:
            text = (
                f"The transfer of {embryos[0].key} is recorded with"
                f" {spelt_out(transfer.facts) or 'no date or outcome'}."
                f" The sheet says {spelt_out(said)}."
            )
            if not self.may_overrule(text):
                return
        transfer.details = known | said
        transfer.outcome = outcome or _overruled(transfer.outcome, said)

    def _remark_on_unused(self, embryos: Sequence[StoredEmbryo]) -> None:
        """Nothing is lost if a transfer of the cycle holds the same facts, or they say "none"."""
        transfers = SiblingsTransfers()
        for embryo in embryos:
            unused = without_fate(self.rows[embryo])
            if not says_much(unused):
                continue
            if embryo.transfer and unused.items() <= embryo.transfer.facts.items():
                continue
            if transfers.holding(unused, embryo.cycle):
                if embryo.state is None:
                    text = "It has no fate, and only repeats another embryo's transfer"
                    self.remarks.append(Remark(embryo, f"{text}: {spelt_out(unused)}."))
                continue
            state = self.rows[embryo].get("fate") or embryo.state or "not known to be transferred"
            text = f"It is {state}, yet its row says {spelt_out(unused)}. That was left out."
            says_no_fate = embryo.state is Fate.FROZEN and "fate" not in self.rows[embryo]
            is_doubt = embryo.state in (None, Fate.FROZEN) and (is_birth(unused) or says_no_fate)
            self.remarks.append(Remark(embryo, text, is_doubt))


def _other_fate(embryo: StoredEmbryo, fate: Fate) -> str:
    recorded = f"{embryo.state}"
    if embryo.transfer and embryo.transfer.facts:
        recorded += f" ({spelt_out(embryo.transfer.facts)})"
    return f"The record has {embryo.key} as {recorded}. The sheet says {fate}."


def _followed(outcome: Outcome, later: Outcome) -> Outcome | None:
    if outcome is NO_OUTCOME:
        return later
    try:
        return outcome.followed_by(later)
    except ContradictionError:
        return None


def _overruled(outcome: Outcome, said: Facts) -> Outcome:
    """What the row says, with each recorded stage that can still be true beside it."""
    standing = Outcome.of(said)
    for name, value in outcome.facts.items():
        if name not in said:
            standing = _followed(Outcome.of({name: value}), standing) or standing
    return standing
