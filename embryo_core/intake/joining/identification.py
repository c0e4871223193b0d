"""Who is who: find or make the stored embryo for each embryo of a batch."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import suppress

from embryo_core.common.errors import UserError
from embryo_core.intake.joining.arrivals import Arrival
from embryo_core.intake.joining.cohorts import CohortFinder
from embryo_core.intake.joining.evidence import Evidence, is_known
from embryo_core.intake.matching.finder import SLIDE_AND_WELL
from embryo_core.intake.matching.names import IDS_IN_NAME
from embryo_core.intake.sheets.headers import SLIDE, WELL
from embryo_core.records import corrections, cycle_facts, ids, patients
from embryo_core.records.columns import Facts
from embryo_core.records.embryo import Embryo, Key
from embryo_core.records.profile import Topic
from embryo_core.records.questions import Choice, Questions, UnansweredError
from embryo_core.records.record import Cycle, Gone, Record, StoredEmbryo

MOST_EMBRYOS_OFFERED = 12


def identify(
    record: Record, embryos: Sequence[Embryo], dataset: str, questions: Questions
) -> list[Arrival]:
    """Embryos about which a question is still open are in no arrival's `found`."""
    return _Identifier(record, dataset, questions).identify(embryos)


def key_in_name(embryo: Embryo) -> Key | None:
    """The ids that a row gives only inside its embryo's, as in P01_C2_E3."""
    key, name = embryo.key, IDS_IN_NAME.fullmatch(embryo.key.embryo_id)
    if (
        name is None
        or key.cycle_id
        or key.folded.patient_id not in ("", name["patient"].casefold())
    ):
        return None
    return Key(key.patient_id or name["patient"], name["cycle"] or "", key.embryo_id)


class _Identifier:
    def __init__(self, record: Record, dataset: str, questions: Questions) -> None:
        self.record = record
        self.questions = questions
        self.evidence = Evidence(record, dataset)
        self.finder = CohortFinder(record, self.evidence, questions)
        self.in_batch: set[Cycle] = set()
        self.uploads = {
            ids.upload_name(cycle.id, cycle.created): cycle for cycle in record.cycles_named("")
        }

    def identify(self, embryos: Sequence[Embryo]) -> list[Arrival]:
        arrivals = []
        for arrival in self._arrivals(embryos):
            with suppress(UnansweredError):
                self._find_by_own_evidence(arrival)
                arrivals.append(arrival)
        _note_rivals(arrivals)
        self.in_batch.update(arrival.named for arrival in arrivals if arrival.named)
        for arrival in arrivals:
            with suppress(UnansweredError):
                self._place(arrival)
            self.in_batch.update(entry.cycle for entry in arrival.found.values())
        return arrivals

    def _arrivals(self, embryos: Sequence[Embryo]) -> list[Arrival]:
        """Those with the fullest ids come first, so that the others can join them."""
        by_ids: dict[Key, Arrival] = {}
        for new in embryos:
            key = self._key_of(new).cohort
            by_ids.setdefault(key.folded, Arrival(key, [])).embryos.append(new)
        return sorted(by_ids.values(), key=lambda each: (not each.key[0], not each.key[1]))

    def _key_of(self, new: Embryo) -> Key:
        """A sheet may have given a stored embryo other ids than those in its name."""
        if not any(new.key.cohort) and self.evidence.has_one_called(new.key.embryo_id):
            return new.key
        return key_in_name(new) or new.key

    def _find_by_own_evidence(self, arrival: Arrival) -> None:
        key = arrival.key
        arrival.patient = patients.patient_for(self.record, key.patient_id, self.questions)
        upload = self.uploads.get(key.cycle_id)
        if upload and upload.patient is arrival.patient:
            arrival.key, arrival.named = Key(key.patient_id), upload
        elif key.cycle_id:
            arrival.named = self.record.cycle_of(arrival.patient, key.cycle_id)
        self._give_unowned_files_to_rows(arrival)
        if arrival.named and (arrival.patient or not arrival.has_files):
            for new, entry in arrival.namesakes_in(arrival.named).items():
                self._take(arrival, new, entry)
        for new in arrival.rest:
            if found := self.evidence.find(new, arrival):
                with suppress(UnansweredError):
                    self._take_entry(arrival, new, found)

    def _give_unowned_files_to_rows(self, arrival: Arrival) -> None:
        """A file and a row that were stored apart, and that this batch shows to be one embryo."""
        hers = arrival.patient.cohorts if arrival.patient and not arrival.key.cycle_id else []
        cycles = [arrival.named] if arrival.named else hers
        for new in (new for new in arrival.embryos if new.has_files or new.wanted):
            called = filter(None, (cycle.embryo_called(new.key.embryo_id) for cycle in cycles))
            rows = [entry for entry in called if not entry.has_files]
            holder = self.evidence.holder_of_file(new, arrival) if len(rows) == 1 else None
            if holder and holder.cycle.is_anonymous and _is_waiting_for(holder, rows[0], new):
                try:
                    corrections.merge_embryos(holder, rows[0])
                except UserError as error:
                    raise UserError(f"The {holder.key} is given as {new.key}. {error}") from error
                self._take(arrival, new, rows[0])

    def _place(self, arrival: Arrival) -> None:
        if arrival.key.cycle_id and arrival.named is None:
            arrival.named = self.record.cycle_of(arrival.patient, arrival.key.cycle_id)
        if arrival.named:
            self._follow_former_ids(arrival, arrival.named)
        is_done = not arrival.rest and all(map(arrival.has_ids_of, arrival.linked))
        if is_done:
            return
        home = self.finder.home_of(arrival, self.in_batch)
        if home is None and any(arrival.key) and arrival.rest:
            self._take_from_earlier_upload(arrival)
        if home:
            self._take_namesakes(arrival, home)
            self._follow_former_ids(arrival, home)
        home = self._with_ids_completed(arrival, home)
        self._bring_home(arrival, home)
        self._add_rest(arrival, home)

    def _take(self, arrival: Arrival, new: Embryo, entry: StoredEmbryo) -> None:
        arrival.found[new] = entry
        self.evidence.claimed.add(entry)

    def _take_namesakes(self, arrival: Arrival, cycle: Cycle) -> None:
        """By id or, for a row, by the name of one of the cohort's files."""
        has_ids = any(arrival.key)
        for new, entry in arrival.namesakes_in(cycle).items():
            if has_ids or entry not in self.evidence.claimed:
                self._take(arrival, new, entry)
        self._take_by_well(arrival, cycle)
        rows = [new for new in arrival.rest if not new.has_files]
        by_file = defaultdict(set)
        for entry in cycle.embryos if rows else ():
            for picture in entry.pictures:
                by_file[ids.file_key(picture.file.name)].add(entry)
        for new in rows:
            entries = by_file[ids.file_key(new.key.embryo_id)] - self.evidence.claimed
            if len(entries) == 1 and not new.key.folded.embryo_id.isdecimal():
                self._take(arrival, new, entries.pop())

    def _take_by_well(self, arrival: Arrival, cycle: Cycle) -> None:
        """A row with an id of its own and a well, and that well's files, whichever came first."""
        rest = [new for new in arrival.rest if _well_of(new.key, new.facts)]
        free = (
            [entry for entry in cycle.embryos if entry not in self.evidence.claimed] if rest else []
        )
        for new in rest:
            well = _well_of(new.key, new.facts)
            found = [
                entry
                for entry in free
                if entry.has_files != new.has_files and _well_of(entry.key, entry.findings) == well
            ]
            if len(found) == 1:
                free.remove(found[0])
                self._take(arrival, new, found[0])

    def _take_from_earlier_upload(self, arrival: Arrival) -> None:
        if upload := self.finder.earlier_upload_of(arrival):
            for new, entry in arrival.namesakes_in(upload).items():
                if entry not in self.evidence.claimed and not (new.has_files and entry.has_files):
                    self._take(arrival, new, entry)

    def _follow_former_ids(self, arrival: Arrival, cycle: Cycle) -> None:
        for new in arrival.rest:
            entry = self.record.former_entry(cycle, new.key.embryo_id)
            if entry is None or cycle.embryo_called(new.key.embryo_id):
                continue
            is_other_picture = new.has_files and new.digests.isdisjoint(entry.today.digests)
            if entry.gone is Gone.MERGED or not is_other_picture:
                with suppress(UnansweredError):
                    self._take_entry(arrival, new, entry)

    def _take_entry(self, arrival: Arrival, new: Embryo, entry: StoredEmbryo) -> None:
        """An entry that is gone leads to the embryo that it became, if a person need not say."""
        if not entry.gone:
            self._take(arrival, new, entry)
            return
        arrival.left_out.add(new)
        answer = self._ask_about_former(new, entry)
        if answer != Choice.SKIP:
            arrival.left_out.remove(new)
        if answer == Choice.SAME:
            arrival.followed.add(new)
            self._take(arrival, new, entry.today)

    def _ask_about_former(self, new: Embryo, entry: StoredEmbryo) -> str:
        now = entry.today
        if now.gone:
            text = f"The {entry.key} was removed or left out, and this upload has it again."
            choices: dict[str, str] = {Choice.SKIP: "Leave it out", Choice.ADD: "Add it again"}
            return self.questions.ask(Topic.EMBRYO, text, choices, default=Choice.SKIP)
        if entry.gone is Gone.MERGED or new.has_files or is_known(new, now, with_cycle=False):
            return Choice.SAME
        return self.questions.ask(
            Topic.EMBRYO,
            f"The sheet has a row for {entry.key}, which has been moved to {now.key}.",
            {
                Choice.SAME: "It is that embryo",
                Choice.ADD: "It is another embryo",
                Choice.SKIP: "Leave the row out",
            },
        )

    def _with_ids_completed(self, arrival: Arrival, home: Cycle | None) -> Cycle | None:
        """A cohort that lacked its patient or its cycle's id takes them from the batch."""
        if home is None or home.is_anonymous or arrival.has_ids_of(home):
            return home
        patient, cycle_id = home.patient or arrival.patient, home.cycle_id or arrival.key.cycle_id
        if (patient, cycle_id) == (home.patient, home.cycle_id):
            return home
        taken = self.record.cycle_of(patient, cycle_id)
        is_shared = arrival.has_rivals and home in arrival.linked
        if (taken and taken.has_embryos) or is_shared or cycle_facts.is_mixed(home):
            return taken or self.record.add_cycle(Cycle(patient, cycle_id, created=home.created))
        home.set_ids(patient, cycle_id)
        return home

    def _bring_home(self, arrival: Arrival, home: Cycle | None) -> None:
        """Move the embryos that were stored with fewer ids than the batch gives them."""
        moved_to = set()
        for new, entry in arrival.found.items():
            cycle = entry.cycle
            patient = cycle.patient or arrival.patient
            cycle_id = cycle.cycle_id or arrival.key.cycle_id
            if new in arrival.followed or (patient, cycle_id) == (cycle.patient, cycle.cycle_id):
                continue
            is_file_name = new.key.embryo_id.casefold() in map(ids.file_key, new.wanted)
            embryo_id = entry.embryo_id if is_file_name else new.key.embryo_id
            target = self._cohort_with(arrival, home, cycle)
            if target.embryo_called(embryo_id) is None:
                corrections.relocate(entry, target, embryo_id)
                moved_to.add(target)
        for cycle in moved_to:
            cycle_facts.gather(cycle)

    def _cohort_with(self, arrival: Arrival, home: Cycle | None, source: Cycle | None) -> Cycle:
        """The cohort for an embryo with the arrival's ids, and any more that its `source` gives."""
        if source and not source.is_anonymous:
            patient = source.patient or arrival.patient
            cycle_id = source.cycle_id or arrival.key.cycle_id
            found = self.record.cycle_of(patient, cycle_id)
            return found or self.record.add_cycle(Cycle(patient, cycle_id, created=source.created))
        if home:
            return home
        if arrival.named is None and arrival.key.cycle_id:
            arrival.named = self.record.cycle_of(arrival.patient, arrival.key.cycle_id)
        if arrival.named is None:
            arrival.named = self.record.add_cycle(Cycle(arrival.patient, arrival.key.cycle_id))
        return arrival.named

    def _add_rest(self, arrival: Arrival, home: Cycle | None) -> None:
        rest = arrival.rest
        if not rest:
            return
        cycle = self._cohort_with(arrival, home, source=None)
        for new in rest:
            if new.has_files:
                self._add(arrival, new, cycle)
        rows = [new for new in rest if not new.has_files]
        unlisted = self._without_row(arrival, cycle) if rows else []
        has_stored_files = any(entry.id and entry.has_files for entry in cycle.entries)
        if cycle.is_anonymous:
            is_doubtful = any(entry.id for entry in unlisted)
        else:
            is_doubtful = has_stored_files or bool(unlisted)
        for new in rows:
            if is_doubtful:
                with suppress(UnansweredError):
                    self._ask_about_row(arrival, new, cycle, unlisted[:MOST_EMBRYOS_OFFERED])
            else:
                self._add(arrival, new, cycle)

    def _without_row(self, arrival: Arrival, cycle: Cycle) -> list[StoredEmbryo]:
        """The cohort's embryos that have pictures, and no row in this batch."""
        listed = {entry for new, entry in arrival.found.items() if new.is_listed}
        with_files = {entry for new, entry in arrival.found.items() if new.has_files}
        return [
            entry
            for entry in cycle.embryos
            if entry not in listed and (entry.has_files or entry in with_files)
        ]

    def _ask_about_row(
        self, arrival: Arrival, new: Embryo, cycle: Cycle, unlisted: list[StoredEmbryo]
    ) -> None:
        by_choice = {f"{Choice.SAME}-{number}": entry for number, entry in enumerate(unlisted, 1)}
        text = f"The row for {new.key} would add an embryo with no picture to a cohort that has"
        if unlisted:
            text += f" pictures. These have no row: {', '.join(e.embryo_id for e in unlisted)}."
        else:
            text += " pictures."
        choices = {choice: f"It is embryo {entry.embryo_id}" for choice, entry in by_choice.items()}
        choices |= {Choice.ADD: "Add it, with no picture", Choice.SKIP: "Leave the row out"}
        answer = self.questions.ask(Topic.EMBRYO, text, choices)
        if answer == Choice.ADD:
            self._add(arrival, new, cycle)
        elif entry := by_choice.get(answer):
            self._take(arrival, new, entry)
            other_name = StoredEmbryo(cycle, new.key.embryo_id, gone=Gone.MERGED, became=entry)
            self.record.add_embryo(other_name)
        else:
            # So that next week's sheet does not stop at the same row.
            self.record.add_embryo(StoredEmbryo(cycle, new.key.embryo_id, gone=Gone.REMOVED))

    def _add(self, arrival: Arrival, new: Embryo, cycle: Cycle) -> None:
        """Two of the batch's spellings may turn out to be one embryo of the cohort."""
        entry = cycle.embryo_called(new.key.embryo_id)
        added = entry or self.record.add_embryo(StoredEmbryo(cycle, new.key.embryo_id))
        self._take(arrival, new, added)


def _well_of(key: Key, facts: Facts) -> tuple[str, int] | None:
    """Its dish and well, from its name or else from its row."""
    named = SLIDE_AND_WELL.fullmatch(key.embryo_id)
    slide, well = named.groups() if named else (facts.get(SLIDE), facts.get(WELL))
    return (ids.cycle_name(str(slide)), int(str(well))) if slide and str(well).isdecimal() else None


def _is_waiting_for(holder: StoredEmbryo, row: StoredEmbryo, new: Embryo) -> bool:
    """A camera uses its names again, so a name alone links only what came in the same days."""
    return new.has_files or (holder.cycle.is_recent and row.cycle.is_recent and not row.awaits)


def _note_rivals(arrivals: list[Arrival]) -> None:
    """Two new cycles of one patient, or one cycle id of two patients, cannot both be one cohort."""
    with_ids = [arrival for arrival in arrivals if any(arrival.key)]
    new = [each for each in with_ids if each.patient and each.key.cycle_id and not each.named]
    new_cycles_of = Counter(arrival.patient for arrival in new)
    patients_with = Counter(arrival.key.folded.cycle_id for arrival in new)
    claims_on = Counter(cycle for arrival in with_ids for cycle in arrival.linked)
    for arrival in with_ids:
        arrival.has_rivals = any(claims_on[cycle] > 1 for cycle in arrival.linked)
    for arrival in new:
        is_shared = (
            ids.is_serial(arrival.key.cycle_id) and patients_with[arrival.key.folded.cycle_id] > 1
        )
        arrival.has_rivals |= is_shared or new_cycles_of[arrival.patient] > 1
