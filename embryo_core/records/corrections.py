"""Put right whose something is: move, merge and remove. None of these loses a fact."""

from dataclasses import replace

from embryo_core.common.errors import UserError
from embryo_core.records import cycle_facts, fates, patients, unread
from embryo_core.records.columns import Facts, label, of_cycle, of_embryo
from embryo_core.records.embryo import Key, Picture
from embryo_core.records.profile import Topic
from embryo_core.records.questions import Choice, Questions
from embryo_core.records.record import Cycle, Gone, Patient, Record, StoredEmbryo
from embryo_core.records.transfer import ContradictionError


def cohort_for(
    record: Record, key: Key, questions: Questions, source: Cycle, is_whole: bool = False
) -> Cycle:
    """The cohort that typed ids mean, which is made if need be.

    With no cycle it is the patient's open cohort. `is_whole` if all of `source` is going there.
    """
    is_her_only = is_whole and source.patient and source.patient.cohorts == [source]
    apart_from = source.patient if is_her_only else None
    patient = patients.patient_for(record, key.patient_id, questions, apart_from)
    if is_whole and patient and source.patient and patients.differ(source.patient, patient):
        questions.ask(
            Topic.MERGE,
            f"These embryos would go from {source.patient.description} to {patient.description}.",
            {Choice.YES: "They are the other woman's"},
        )
    if patient is source.patient and key.folded.cycle_id == source.key.folded.cycle_id:
        return source
    if key.cycle_id:
        found = record.cycle_of(patient, key.cycle_id)
    else:
        found = _open_cohort(patient, source, questions) if patient else None
    return found or record.add_cycle(Cycle(patient, key.cycle_id, created=source.created))


def move_embryo(
    record: Record, embryo: StoredEmbryo, to: Cycle, embryo_id: str, questions: Questions
) -> None:
    """If the cohort has an embryo of that id, the two are merged once a person has agreed."""
    namesake = to.embryo_called(embryo_id)
    if namesake and namesake is not embryo:
        _agree_to_merge(f"There is already a {namesake.key}.", questions)
        merge_embryos(embryo, namesake)
    else:
        is_hers = embryo.cycle.owner is to.owner
        _give_ids(record, embryo, to, embryo_id)
        record.check()
        _join_transfers_of_one_day([] if is_hers else [embryo])


def move_cohort(record: Record, cycle: Cycle, to: Cycle, questions: Questions) -> None:
    namesakes = {embryo: to.embryo_called(embryo.embryo_id) for embryo in cycle.embryos}
    if shared := [namesake.embryo_id for namesake in namesakes.values() if namesake]:
        _agree_to_merge(f"{to.title} already has embryos called {', '.join(shared)}.", questions)
    if to.has_embryos and not to.is_anonymous:
        cycle_facts.set_for_all(to, _joined(to.facts, cycle.facts, "cohorts") if to.facts else {})
    for embryo, namesake in namesakes.items():
        if namesake:
            merge_embryos(embryo, namesake)
        else:
            _give_ids(record, embryo, to, embryo.embryo_id)
    if cycle.owner is not to.owner:
        record.check()
        _join_transfers_of_one_day([embryo.today for embryo in namesakes])


def respell(cycle: Cycle, key: Key) -> None:
    """Take another spelling of the ids that the cohort has."""
    cycle.set_ids(cycle.patient, key.cycle_id)
    if cycle.patient and cycle.key.folded.patient_id == key.folded.patient_id:
        cycle.patient.patient_id = key.patient_id


def move_picture(
    record: Record,
    embryo: StoredEmbryo,
    picture: Picture,
    to: Cycle,
    embryo_id: str,
    questions: Questions,
) -> None:
    """An embryo that was nothing but the picture goes with it."""
    owner = to.embryo_called(embryo_id)
    if owner is embryo:
        raise UserError("The picture already belongs to that embryo.")
    if owner is None and _is_only_a_picture(embryo):
        _give_ids(record, embryo, to, embryo_id)
        return
    if owner is None:
        owner = _new_embryo_beside(record, embryo, to, embryo_id)
    elif any(_are_of_one_moment(picture, other) for other in owner.pictures):
        questions.ask(
            Topic.MERGE,
            f"{owner.key} already has a picture of that stage, so this may be another embryo.",
            {Choice.YES: "Both pictures are of that embryo"},
        )
    owner.datasets |= embryo.datasets
    _give_picture(owner, picture)
    if _is_only_a_picture(embryo):
        _leave(embryo, Gone.MOVED, owner)
    else:
        remove_picture(embryo, picture)


def merge_embryos(embryo: StoredEmbryo, into: StoredEmbryo) -> None:
    """Give all that is known of one to the other. It raises if the two disagree on anything."""
    if embryo.species is not into.species:
        raise UserError("The two embryos are of different species, so they were not merged.")
    if embryo.time_lapse and into.time_lapse:
        raise UserError("Both embryos have a time-lapse, so they were not merged.")
    if embryo.cycle is not into.cycle and embryo.cycle.embryos == [embryo]:
        # Nothing else would be left to hold its cycle's facts.
        _joined(of_cycle(into.facts), of_cycle(embryo.facts), "embryos")
    into.findings = _joined_findings(into.findings, of_embryo(embryo.findings))
    if not (embryo.has_files and into.has_files):
        # A held picture has found its row.
        into.findings.pop(unread.NO_ROW, None)
    _join_fates(embryo, into)
    for picture in embryo.pictures:
        _give_picture(into, picture)
    if embryo.time_lapse:
        into.time_lapse = embryo.time_lapse
        into.outlined_frames = [replace(frame, id=None) for frame in embryo.outlined_frames]
    into.datasets |= embryo.datasets
    is_same_cohort = embryo.cycle is into.cycle
    _leave(embryo, Gone.MERGED if is_same_cohort else Gone.MOVED, into)


def merge_patients(record: Record, patient: Patient, into: Patient, questions: Questions) -> None:
    """Her id stays, as another id of the other's. Cycles with one id become one cycle."""
    known = into.facts
    said = {name: value for name, value in patient.facts.items() if name != "patient_name"}
    patients.set_facts(into, patient.facts | _joined(known, said, "patients"))
    hers = [embryo for cycle in patient.cycles for embryo in cycle.embryos]
    named = [cycle for cycle in patient.cohorts if cycle.cycle_id]
    namesakes = {cycle: record.cycle_of(into, cycle.cycle_id) for cycle in named}
    patient.become(into)
    for cycle, namesake in namesakes.items():
        if namesake:
            move_cohort(record, cycle, namesake, questions)
    _join_transfers_of_one_day([embryo.today for embryo in hers])


def remove_embryo(embryo: StoredEmbryo) -> None:
    if embryo.transfer:
        raise UserError("It has been transferred. Its fate must first be cleared, under Details.")
    _leave(embryo, Gone.REMOVED, became=None)


def remove_picture(embryo: StoredEmbryo, picture: Picture) -> None:
    embryo.pictures.remove(picture)
    embryo.removed_pictures.append(picture)


def relocate(embryo: StoredEmbryo, to: Cycle, embryo_id: str) -> None:
    """Give the embryo another cohort or id, with the facts of its cycle if they are hers."""
    if to is not embryo.cycle:
        cycle_facts.follow(embryo, to)
    embryo.embryo_id = embryo_id
    to.admit(embryo)


def _give_ids(record: Record, embryo: StoredEmbryo, to: Cycle, embryo_id: str) -> None:
    source, former_id, former_name = embryo.cycle, embryo.embryo_id, embryo.name
    relocate(embryo, to, embryo_id)
    cycle_facts.gather(to)
    if (to, embryo.name) != (source, former_name):
        record.add_embryo(StoredEmbryo(source, former_id, gone=Gone.MOVED, became=embryo))
    _let_name_follow(source.patient, to.patient)


def _let_name_follow(former: Patient | None, patient: Patient | None) -> None:
    """If nothing stays under the former id, it was a mistake for the new one."""
    if former and patient and not former.cohorts and not patients.differ(former, patient):
        patients.set_facts(patient, former.facts | patient.facts)


def _join_transfers_of_one_day(embryos: list[StoredEmbryo]) -> None:
    """For embryos that have come to another patient."""
    for embryo in embryos:
        date = embryo.transfer.date if embryo.transfer else None
        if date and (other := fates.transfer_on(date, embryo)):
            try:
                fates.join(embryo, other)
            except ContradictionError as error:
                raise UserError(
                    f"She would have two transfers on {date}, with different outcomes: {error}."
                ) from error


def _open_cohort(patient: Patient, source: Cycle, questions: Questions) -> Cycle | None:
    cohorts = [cycle for cycle in patient.cohorts if cycle is not source]
    possible = [cycle for cycle in cohorts if cycle.is_recent or cycle.is_undecided]
    recent = [cycle for cycle in possible if cycle.is_recent]
    if len(recent) == 1 or not possible:
        return next(iter(recent), None)
    by_choice = {f"cohort-{cycle.id}": cycle for cycle in possible}
    choices = {choice: cycle.title for choice, cycle in by_choice.items()}
    text = f"Which of the cohorts of {patient.patient_id} is it to go to?"
    return by_choice.get(questions.ask(Topic.COHORT, text, choices | {Choice.NEW: "A new one"}))


def _new_embryo_beside(
    record: Record, embryo: StoredEmbryo, to: Cycle, embryo_id: str
) -> StoredEmbryo:
    new = record.add_embryo(StoredEmbryo(embryo.cycle, embryo_id, embryo.species))
    relocate(new, to, embryo_id)
    cycle_facts.gather(to)
    return new


def _agree_to_merge(why: str, questions: Questions) -> None:
    questions.ask(Topic.MERGE, why, {Choice.YES: "They are the same, so merge them"})


def _leave(embryo: StoredEmbryo, gone: Gone, became: StoredEmbryo | None) -> None:
    if became and embryo.cycle is not became.cycle:
        kept = dict(embryo.findings)
        cycle_facts.follow(embryo, became.cycle)
        became.findings = embryo.findings | became.findings
        embryo.findings = kept
        cycle_facts.gather(became.cycle)
    for doubt in embryo.doubts:
        if became and not doubt.is_settled:
            became.doubt(doubt.text)
    embryo.gone, embryo.became = gone, became
    if embryo.transfer:
        embryo.transfer.members -= 1


def _give_picture(embryo: StoredEmbryo, picture: Picture) -> None:
    if all((own.digest, own.plane) != (picture.digest, picture.plane) for own in embryo.pictures):
        embryo.pictures.append(replace(picture, id=None))


def _is_only_a_picture(embryo: StoredEmbryo) -> bool:
    has_more = embryo.time_lapse or embryo.state or of_embryo(embryo.findings)
    return len(embryo.pictures) == 1 and not has_more


def _are_of_one_moment(picture: Picture, other: Picture) -> bool:
    days = {picture.day, other.day} - {None}
    return picture.moment is other.moment and len(days) < 2 and picture.digest != other.digest


def _joined_findings(first: Facts, second: Facts) -> Facts:
    """One may be of day 5 and the other of day 6, and an unread result stays unread."""
    days = [int(facts["day"]) for facts in (first, second) if "day" in facts]
    settled: Facts = {"day": max(days)} if days else {}
    for name in unread.KEPT_NAMES & first.keys() & second.keys():
        settled[name] = unread.joined([first[name], second[name]])
    return _joined(first | settled, second | settled, "embryos")


def _joined(first: Facts, second: Facts, what: str) -> Facts:
    for name, value in second.items():
        if first.get(name, value) != value:
            raise UserError(
                f'The two {what} have "{label(name)}" as {first[name]} and {value}, so nothing'
                " was changed. Correct one of them first."
            )
    return second | first


def _join_fates(embryo: StoredEmbryo, into: StoredEmbryo) -> None:
    if embryo.transfer and into.transfer and embryo.transfer is not into.transfer:
        raise UserError("Each embryo is in a transfer of its own. Clear the fate of one first.")
    if embryo.state is None or embryo.state is into.state or fates.may_become(embryo, into.state):
        return
    if not fates.may_become(into, embryo.state):
        raise UserError(
            f"One embryo is {embryo.state} and the other {into.state}. Clear the fate of one first."
        )
    fates.move(into, embryo.fate, embryo.transfer)
