"""Bring the record up to date from a batch. All of it happens in memory."""

from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

from embryo_core.common.problems import MissingPictures
from embryo_core.common.text import capitalised, some_of
from embryo_core.intake.joining.arrivals import Arrival
from embryo_core.intake.joining.cycle_rows import CycleRows
from embryo_core.intake.joining.files import add_files
from embryo_core.intake.joining.findings import (
    may_overrule,
    may_replace,
    release_blanks,
    update_findings,
)
from embryo_core.intake.joining.identification import identify
from embryo_core.intake.joining.renaming import rename
from embryo_core.intake.joining.strays import gather_strays
from embryo_core.intake.matching import unmatched
from embryo_core.intake.matching.agreement import joined_facts
from embryo_core.intake.matching.cycle_results import OF_ONE_EMBRYO, results_in
from embryo_core.records import cycle_facts, ids, patients, unread
from embryo_core.records.columns import (
    OF_CYCLE,
    OF_PATIENT,
    Facts,
    of_cycle,
)
from embryo_core.records.embryo import Batch, Embryo, Key
from embryo_core.records.questions import Questions, UnansweredError
from embryo_core.records.record import Cycle, Record, StoredEmbryo
from embryo_core.records.transfer import TRANSFER_COLUMNS
from embryo_core.records.transfer_rows import record_rows

MOST_MISSING_NAMED = 8


@dataclass
class Update:
    """What a batch did to the record."""

    cohorts: list[Cycle] = field(default_factory=list)
    """Those that the batch is about, in its order."""
    found: dict[Embryo, StoredEmbryo] = field(default_factory=dict)
    """The entry of each of the batch's embryos."""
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
        rename(self.record, batch.embryos, self.questions)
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
        self._ask_about_unmatched(told_of, batch)
        release_blanks(self.rows, batch.questions.profile | batch.questions.lessons)
        self.result.found = found
        self._take_cycle_rows(batch)
        self._update_cycles()
        self._record_fates()
        for cycle in {found[new].cycle for new in found if new.has_files}:
            gather_strays(cycle)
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
            if new.has_files and (names := add_files(entry, new, self.questions)):
                self.result.new_files.setdefault(entry, []).extend(names)
            if new.wanted and not entry.has_files:
                entry.awaits = ids.file_key(new.wanted[0])
        update_findings(entry, said, self.questions)
        if any(new.is_listed for new in embryos) and unread.NO_ROW not in said:
            entry.findings.pop(unread.NO_ROW, None)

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
        named = some_of(missing, MOST_MISSING_NAMED)
        self.result.problems.append(
            MissingPictures(f"Stored without a picture, as it was not among the files: {named}.")
        )

    def _ask_about_unmatched(
        self, told_of: Mapping[StoredEmbryo, list[Embryo]], batch: Batch
    ) -> None:
        """Within one named cohort, each such row has had a question of its own."""
        new_files = [entry for entry in told_of if entry.has_files and not entry.id]
        if not new_files:
            return

        def tables(entry: StoredEmbryo) -> list[str]:
            return [table for new in told_of[entry] for table in new.tables]

        asked_in = {
            each.cycle for each in new_files if not (each.cycle.is_anonymous or tables(each))
        }
        pictured = [
            unmatched.Pictured(
                entry.as_embryo().file_names[0], entry.key, tables(entry), entry.findings
            )
            for entry in new_files
        ]
        rows = [
            unmatched.Unpictured(entry.key, tables(entry), entry.id is not None)
            for entry in told_of
            if not entry.has_files and entry.cycle not in asked_in
        ]
        with suppress(UnansweredError):
            unmatched.ask(pictured, rows, batch, self.questions)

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
            if name not in (*TRANSFER_COLUMNS, *OF_ONE_EMBRYO, *OF_PATIENT)
        }
        meant = cohorts if len(cohorts) == 1 else [each for each in cohorts if each in in_batch]
        embryos = [entry for cycle in meant or cohorts for entry in cycle.embryos]
        if embryos:
            general |= results_in(key, row, len(embryos), self.result.problems)
        if not cohorts or (general and not meant):
            self.result.problems.append(
                f"The row for {key} fits {len(cohorts)} stored cycles, and was left out."
            )
            return None
        if key.patient_id or len(cohorts) == 1:
            self._update_patient(cohorts[0], row)
        for entry in embryos if meant else ():
            own_row = self.rows.get(entry, {})
            unsaid = {name: value for name, value in general.items() if name not in own_row}
            update_findings(entry, unsaid, self.questions)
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
                if may_replace(cycle, name, cycle.facts.get(name), value, self.questions)
            }
        for cycle, rows in by_cycle.items():
            cycle_facts.state(cycle, rows)

    def _record_fates(self) -> None:
        ask = partial(may_overrule, questions=self.questions)
        for embryo, text, is_doubt in record_rows(self.rows, ask):
            self.result.problems.append(f"{capitalised(str(embryo.key))}: {text}")
            if is_doubt:
                embryo.doubt(text)
