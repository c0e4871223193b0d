"""Bring the record up to date from a batch. All of it happens in memory."""

from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field

from embryo_core.common.text import capitalised
from embryo_core.intake.joining.arrivals import Arrival
from embryo_core.intake.joining.cycle_rows import CycleRows
from embryo_core.intake.joining.files import add_files, files_say
from embryo_core.intake.joining.identification import identify
from embryo_core.intake.matching.agreement import joined_facts
from embryo_core.records import cycle_facts, ids, patients
from embryo_core.records.columns import (
    GENETICS,
    OF_CYCLE,
    OF_PATIENT,
    Facts,
    Value,
    label,
    of_cycle,
    updated,
)
from embryo_core.records.embryo import Batch, Embryo, Key, with_latest_day
from embryo_core.records.questions import Choice, Questions, Topic, UnansweredError
from embryo_core.records.record import Cycle, Record, StoredEmbryo
from embryo_core.records.transfer import TRANSFER_COLUMNS
from embryo_core.records.transfer_rows import record_rows
from embryo_core.records.words import Genetics

MOST_MISSING_NAMED = 8
NOT_FINDINGS = frozenset((*OF_PATIENT, *OF_CYCLE, "fate", *TRANSFER_COLUMNS))
# From the least to the most that a result says against an embryo. A sheet may only go up unasked.
GENETIC_WEIGHT = {
    Genetics.UNTESTED: 0,
    Genetics.NO_RESULT: 1,
    Genetics.EUPLOID: 2,
    "unaffected": 2,
    "carrier": 2,
    Genetics.MOSAIC: 3,
    Genetics.ANEUPLOID: 4,
    Genetics.AFFECTED: 5,
}


@dataclass
class Update:
    """What a batch did to the record."""

    cohorts: list[Cycle] = field(default_factory=list)
    """Those that the batch is about, in its order."""
    new_files: dict[StoredEmbryo, list[str]] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)


def update_record(record: Record, batch: Batch, dataset: str, questions: Questions) -> Update:
    """Whatever has a question that is still open is passed over."""
    return _Updater(record, dataset, questions).update(batch)


class _Updater:
    def __init__(self, record: Record, dataset: str, questions: Questions) -> None:
        self.record = record
        self.dataset = dataset
        self.questions = questions
        self.result = Update()
        self.rows: dict[StoredEmbryo, Facts] = {}
        """What the batch says of each embryo."""

    def update(self, batch: Batch) -> Update:
        stored_before = len(self.record.entries)
        arrivals = identify(self.record, batch.embryos, self.dataset, self.questions)
        found = {new: entry for arrival in arrivals for new, entry in arrival.found.items()}
        followed = {new for arrival in arrivals for new in arrival.followed}
        told_of: dict[StoredEmbryo, list[Embryo]] = defaultdict(list)
        for new in batch.embryos:
            if new in found:
                told_of[found[new]].append(new)
        for entry, embryos in told_of.items():
            self._update_embryo(entry, embryos, is_followed=not followed.isdisjoint(embryos))
        self._keep_batchs_order(stored_before)
        self._update_patients(arrivals)
        self._note_missing_pictures(found)
        self._take_cycle_rows(batch)
        self._update_cycles()
        self._record_fates()
        self.result.cohorts = list(dict.fromkeys(entry.cycle for entry in self.rows))
        return self.result

    def _update_embryo(self, entry: StoredEmbryo, embryos: list[Embryo], is_followed: bool) -> None:
        said = embryos[0].facts
        if len(embryos) > 1:
            said = joined_facts(embryos, entry.key, self.result.problems)
        if is_followed:
            # Its row may still give the age of the patient whom it was taken from.
            said = {name: value for name, value in said.items() if name not in OF_CYCLE}
        self.rows[entry] = said
        entry.datasets.add(self.dataset)
        for new in embryos:
            entry.species = new.species or entry.species
            if new.has_files and (names := add_files(entry, new)):
                self.result.new_files.setdefault(entry, []).extend(names)
            if new.wanted and not entry.has_files:
                entry.awaits = ids.file_key(new.wanted[0])
        self._update_findings(entry, said)

    def _update_findings(self, entry: StoredEmbryo, said: Facts) -> None:
        known = entry.findings
        news = {
            name: value
            for name, value in said.items()
            if name not in NOT_FINDINGS and self._may_replace(entry, name, known.get(name), value)
        }
        if entry.id and entry.has_files:
            news = {
                name: value for name, value in news.items() if not files_say(entry, name, value)
            }
        entry.findings = with_latest_day(updated(known, news), entry.pictures)

    def _may_replace(
        self, subject: StoredEmbryo | Cycle, name: str, known: Value | None, said: Value
    ) -> bool:
        """An older sheet must not bring back what a person corrected, or weaken a PGT result."""
        if known == said:
            return True
        if (name, said) in subject.taken_back:
            why = f'"{label(name)}" of {subject.key} was corrected to {known or "nothing"}.'
        elif name in GENETICS and known and GENETIC_WEIGHT[str(said)] < GENETIC_WEIGHT[str(known)]:
            why = f'"{label(name)}" of {subject.key} is recorded as {known}.'
        else:
            return True
        return self._may_overrule(f"{why} The sheet says {said}.")

    def _may_overrule(self, text: str) -> bool:
        choices: dict[str, str] = {
            Choice.KEEP: "Keep the record",
            Choice.SHEET: "The sheet is right",
        }
        return self.questions.ask(Topic.RECORD, text, choices, default=Choice.KEEP) == Choice.SHEET

    def _keep_batchs_order(self, stored_before: int) -> None:
        """New embryos are numbered, and so exported, in the order in which they came."""
        positions = {entry: position for position, entry in enumerate(self.rows)}
        added = self.record.entries[stored_before:]
        added.sort(key=lambda entry: positions.get(entry, len(positions)))
        self.record.entries[stored_before:] = added

    def _update_patients(self, arrivals: list[Arrival]) -> None:
        for arrival in arrivals:
            for new, entry in arrival.found.items():
                if new not in arrival.followed:
                    self._update_patient(entry.cycle, new.facts)

    def _update_patient(self, cycle: Cycle, row: Facts) -> None:
        said = {name: row[name] for name in OF_PATIENT if name in row}
        if not said:
            return
        if cycle.patient is None:
            problem = "A name or date of birth was left out, as its row has no patient id."
            if problem not in self.result.problems:
                self.result.problems.append(problem)
            return
        with suppress(UnansweredError):
            patients.state(cycle.patient, said, self.questions)

    def _note_missing_pictures(self, found: Mapping[Embryo, StoredEmbryo]) -> None:
        missing = [new.wanted[0] for new, entry in found.items() if new.wanted and not entry.id]
        if not missing:
            return
        named = ", ".join(missing[:MOST_MISSING_NAMED])
        if len(missing) > MOST_MISSING_NAMED:
            named += f" and {len(missing) - MOST_MISSING_NAMED} more"
        self.result.problems.append(
            f"Stored without a picture, as it was not among the files: {named}."
        )

    def _take_cycle_rows(self, batch: Batch) -> None:
        """An embryo's own row outranks that of its cycle or its patient."""
        in_batch = {entry.cycle for entry in self.rows}
        cycle_rows = CycleRows(self.record, (key for key, _ in batch.cycle_facts), self.questions)
        for key, row in batch.cycle_facts:
            try:
                cohorts = cycle_rows.cohorts_under(key)
            except UnansweredError:
                continue
            embryos = self._take_cycle_row(key, row, cohorts, in_batch)
            if embryos is not None and row.keys() & TRANSFER_COLUMNS:
                cycle_rows.note_outcome(key, row, {e: self.rows.get(e, {}) for e in embryos})
        for entry, said in cycle_rows.sure_outcomes(self.result.problems).items():
            self.rows[entry] = said | self.rows.get(entry, {})

    def _take_cycle_row(
        self, key: Key, row: Facts, cohorts: list[Cycle], in_batch: set[Cycle]
    ) -> list[StoredEmbryo] | None:
        """Take all but its outcome. Unless it is left out, return whose outcome that may be."""
        general = {
            name: value
            for name, value in row.items()
            if name not in (*TRANSFER_COLUMNS, "fate", *OF_PATIENT)
        }
        meant = cohorts if len(cohorts) == 1 else [each for each in cohorts if each in in_batch]
        if not cohorts or (general and not meant):
            self.result.problems.append(
                f"The row for {key} fits {len(cohorts)} stored cycles, and was left out."
            )
            return None
        if key.patient_id or len(cohorts) == 1:
            self._update_patient(cohorts[0], row)
        for entry in (entry for cycle in meant for entry in cycle.embryos):
            own_row = self.rows.get(entry, {})
            unsaid = {name: value for name, value in general.items() if name not in own_row}
            self._update_findings(entry, unsaid)
            self.rows[entry] = general | own_row
        theirs = cohorts if key.patient_id else meant
        return [entry for cycle in theirs for entry in cycle.embryos]

    def _update_cycles(self) -> None:
        by_cycle: dict[Cycle, dict[StoredEmbryo, Facts]] = defaultdict(dict)
        for entry, row in self.rows.items():
            cycle = entry.cycle
            by_cycle[cycle][entry] = {
                name: value
                for name, value in of_cycle(row).items()
                if self._may_replace(cycle, name, cycle.facts.get(name), value)
            }
        for cycle, rows in by_cycle.items():
            cycle_facts.state(cycle, rows)

    def _record_fates(self) -> None:
        for embryo, text, is_doubt in record_rows(self.rows, self._may_overrule):
            self.result.problems.append(f"{capitalised(str(embryo.key))}: {text}")
            if is_doubt:
                embryo.doubt(text)
