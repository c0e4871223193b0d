"""Which stored cohort some arriving embryos are of. If that is doubtful, it is asked."""

from collections.abc import Collection

from embryo_core.intake.joining.arrivals import Arrival
from embryo_core.intake.joining.evidence import Evidence
from embryo_core.records import ids
from embryo_core.records.embryo import Embryo
from embryo_core.records.profile import Topic
from embryo_core.records.questions import Choice, Questions
from embryo_core.records.record import Cycle, Record

MOST_OFFERED = 6
MOST_NAMED = 4


class CohortFinder:
    def __init__(self, record: Record, evidence: Evidence, questions: Questions) -> None:
        self.record = record
        self.evidence = evidence
        self.questions = questions

    def home_of(self, arrival: Arrival, in_batch: Collection[Cycle]) -> Cycle | None:
        """None if they are of a new one. `in_batch` are those that the batch has been found in."""
        named = arrival.named
        if named and named.has_embryos:
            if named.patient is None and arrival.clashes_with(named) and arrival.has_files:
                return self._ask(arrival, [named], may_be_new=False)
            return named
        if not any(arrival.key):
            return self._of_no_ids(arrival, in_batch)
        linked = [cycle for cycle in arrival.linked if not cycle.is_anonymous]
        if len(linked) == 1 and arrival.fits(linked[0]):
            return self._unless_doubtful(arrival, linked, linked)
        if arrival.patient is None:
            return self._of_cycle_alone(arrival, in_batch)
        return self._of_patient(arrival, in_batch)

    def earlier_upload_of(self, arrival: Arrival) -> Cycle | None:
        """The upload with no ids in which they were first stored, if they were."""
        linked = [cycle for cycle in arrival.linked if cycle.is_anonymous]
        if linked:
            return linked[0] if len(linked) == 1 else None
        possible = self.evidence.cohorts_with_namesakes(arrival, anonymous=True)
        return self._ask(arrival, possible) if possible else None

    def _of_patient(self, arrival: Arrival, in_batch: Collection[Cycle]) -> Cycle | None:
        """Her open cohort, which a cycle's id then names, or that cycle stored with no patient."""
        if nobodys := self._same_cycle_with_no_patient(arrival):
            is_sure = ids.is_serial(nobodys.cycle_id) and not arrival.has_rivals
            return self._unless_doubtful(arrival, [nobodys] if is_sure else [], [nobodys])
        possible = _her_possible_cohorts(arrival)
        is_open = [cycle for cycle in possible if cycle.is_recent]
        if arrival.has_files and len(is_open) > 1:
            is_open = [cycle for cycle in is_open if cycle.is_undecided]
        # Results come for old cohorts too, so rows that fit one of those are in doubt.
        is_sure = not arrival.has_rivals and (arrival.has_files or len(possible) == 1)
        possible += [cycle for cycle in _respelt_cycles(arrival) if cycle not in in_batch]
        return self._unless_doubtful(arrival, is_open if is_sure else [], possible)

    def _same_cycle_with_no_patient(self, arrival: Arrival) -> Cycle | None:
        cycle_id = arrival.key.cycle_id
        cycle = self.record.cycle_of(None, cycle_id) if cycle_id else None
        if cycle is None or not cycle.has_embryos or arrival.clashes_with(cycle):
            return None
        return cycle if ids.is_serial(cycle_id) or arrival.namesakes_in(cycle) else None

    def _of_cycle_alone(self, arrival: Arrival, in_batch: Collection[Cycle]) -> Cycle | None:
        """Many patients have a cycle 1, so a picture is not given to one of them unasked."""
        is_rare = ids.is_serial(arrival.key.cycle_id)
        possible = [
            cycle
            for cycle in self.record.cycles_named(arrival.key.cycle_id)
            if cycle.has_embryos and (is_rare or arrival.namesakes_in(cycle))
        ]
        sure = [cycle for cycle in possible if cycle in in_batch] or possible
        return self._unless_doubtful(
            arrival, sure if is_rare or not arrival.has_files else [], possible
        )

    def _of_no_ids(self, arrival: Arrival, in_batch: Collection[Cycle]) -> Cycle | None:
        """By its id alone, a picture can only join an embryo that is nobody's and has none."""
        if not arrival.rest:
            return None
        linked = arrival.linked
        possible = self.evidence.cohorts_with_namesakes(arrival, anonymous=arrival.has_files)
        if len(linked) == 1:
            is_sure = linked[0].is_anonymous or not any(new.has_files for new in arrival.rest)
            return linked[0] if is_sure else self._ask(arrival, linked)
        sure = [cycle for cycle in possible if cycle in in_batch]
        if len(possible) == 1 and possible[0].is_anonymous:
            sure = possible
        return self._unless_doubtful(arrival, sure, possible)

    def _unless_doubtful(
        self, arrival: Arrival, sure: list[Cycle], possible: list[Cycle]
    ) -> Cycle | None:
        if len(sure) == 1 and not arrival.clashes_with(sure[0]):
            return sure[0]
        return self._ask(arrival, possible) if possible else None

    def _ask(
        self, arrival: Arrival, possible: list[Cycle], may_be_new: bool = True
    ) -> Cycle | None:
        offered = sorted(possible, key=lambda cycle: cycle.created, reverse=True)[:MOST_OFFERED]
        by_choice = {f"cohort-{number}": cycle for number, cycle in enumerate(offered, 1)}
        listed = "; ".join(cycle.title for cycle in offered)
        text = f"{_described(arrival)} could be of any of these: {listed}."
        if len(possible) == 1:
            by_choice = {Choice.SAME: offered[0]}
            text = f"{_described(arrival)} may or may not be of {listed}."
            if arrival.has_files and arrival.clashes_with(offered[0]):
                text += " That has other pictures of the same stage, or another age."
        choices = {choice: f"It is {cycle.title}" for choice, cycle in by_choice.items()}
        if may_be_new:
            choices[Choice.NEW] = "It is a new cohort"
        if not (arrival.key.patient_id and arrival.key.cycle_id):
            text += " Giving the patient and cycle settles it too."
        answer = self.questions.ask(Topic.COHORT, text, choices | {Choice.SKIP: "Leave them out"})
        if answer == Choice.SKIP:
            arrival.left_out.update(arrival.rest)
        return by_choice.get(answer)


def _her_possible_cohorts(arrival: Arrival) -> list[Cycle]:
    """With a cycle id, only those that have none."""
    if arrival.patient is None:
        return []
    hers = arrival.patient.cycles_by_name[""] if arrival.key.cycle_id else arrival.patient.cycles
    possible = [cycle for cycle in hers if cycle.has_embryos and _may_be(arrival, cycle)]
    with_namesakes = [cycle for cycle in possible if arrival.namesakes_in(cycle)]
    return possible if arrival.has_files else with_namesakes or possible


def _respelt_cycles(arrival: Arrival) -> list[Cycle]:
    """Her stored cycles that the new cycle id may be another name for."""
    name = arrival.key.folded.cycle_id
    if arrival.patient is None or not name or arrival.patient.id is None:
        return []

    def may_be(cycle: Cycle) -> bool:
        if ids.likeness(cycle.cycle_id) == ids.likeness(name):
            return True
        is_another_number = name.isdecimal() and cycle.name.isdecimal()
        if is_another_number or arrival.has_files or not cycle.is_recent:
            return False
        namesakes = arrival.namesakes_in(cycle).values()
        return len(namesakes) == len(arrival.rest) and any(each.has_files for each in namesakes)

    named = [cycle for cycle in arrival.patient.cohorts if cycle.cycle_id and cycle.id]
    return [cycle for cycle in named if may_be(cycle) and not arrival.clashes_with(cycle)]


def _may_be(arrival: Arrival, cycle: Cycle) -> bool:
    """Whether one of the patient's cohorts is worth considering."""
    if cycle.is_recent:
        return True
    namesakes = arrival.namesakes_in(cycle)
    if any(not (new.has_files and entry.has_files) for new, entry in namesakes.items()):
        return True
    return cycle.is_undecided and not arrival.key.cycle_id and not arrival.clashes_with(cycle)


def _described(arrival: Arrival) -> str:
    embryos: list[Embryo] = arrival.rest or arrival.embryos
    names = ", ".join(new.key.embryo_id for new in embryos[:MOST_NAMED])
    if len(embryos) > MOST_NAMED:
        names += f" and {len(embryos) - MOST_NAMED} more"
    word = "Embryo" if len(embryos) == 1 else "Embryos"
    return f"{word} {names} ({str(arrival.key) or 'no patient'})"
