"""Rows that name a patient or a cycle, and no embryo: whom they are about."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping

from embryo_core.records import patients
from embryo_core.records.columns import Facts
from embryo_core.records.embryo import Key
from embryo_core.records.questions import Questions
from embryo_core.records.record import Cycle, Record, StoredEmbryo
from embryo_core.records.transfer_claims import rows_for_cycle


class CycleRows:
    def __init__(self, record: Record, keys: Iterable[Key], questions: Questions) -> None:
        self.record = record
        self.questions = questions
        folded = {key.folded for key in keys}
        self.cycle_counts = Counter(key.patient_id for key in folded if key.cycle_id)
        """For each patient, how many cycles have rows of their own."""
        self.outcomes: list[tuple[Key, dict[StoredEmbryo, Facts]]] = []

    def cohorts_under(self, key: Key) -> list[Cycle]:
        """Her one open cohort takes the id of the one cycle that the rows give her."""
        patient = patients.patient_for(self.record, key.patient_id, self.questions)
        if patient is None:
            return _with_embryos(self.record.cycles_named(key.cycle_id), key)
        if not key.cycle_id:
            return patient.cohorts
        if named := _with_embryos(patient.cycles_by_name[key.folded.cycle_id], key):
            return named
        if self.cycle_counts[key.folded.patient_id] != 1:
            return []
        still_open = [each for each in patient.cohorts if each.is_recent and not each.cycle_id]
        if len(still_open) != 1:
            return []
        still_open[0].set_ids(patient, key.cycle_id)
        return still_open

    def note_outcome(self, key: Key, row: Facts, rows: Mapping[StoredEmbryo, Facts]) -> None:
        """`rows` has the embryos that it may be about, each with what its own row says."""
        self.outcomes.append((key, rows_for_cycle(row, rows)))

    def sure_outcomes(self, problems: list[str]) -> dict[StoredEmbryo, Facts]:
        """Of two different rows that fit one transfer, neither is known to be about it."""
        versions = defaultdict(set)
        for _, told_of in self.outcomes:
            for entry, said in told_of.items():
                versions[entry].add(frozenset(said.items()))
        sure: dict[StoredEmbryo, Facts] = {}
        for key, told_of in self.outcomes:
            if told_of and all(len(versions[entry]) == 1 for entry in told_of):
                sure |= told_of
            else:
                problems.append(
                    f"The outcome of {key} was left out: the row does not say which embryo was"
                    " transferred."
                )
        return sure


def _with_embryos(cycles: list[Cycle], key: Key) -> list[Cycle]:
    """A cycle whose id has been corrected may still be listed under the old one."""
    return [cycle for cycle in cycles if cycle.has_embryos and cycle.name == key.folded.cycle_id]
