"""Put right whose an embryo or a picture is. Each can be undone.

A doubt raises UnansweredError, and the same call is then made again with the `answers`.
Those that move something return the row number of the cohort that it went to.
"""

from collections.abc import Sequence

from embryo_core.common import limits
from embryo_core.common.errors import OutdatedError, UserError
from embryo_core.records import corrections, ids
from embryo_core.records.acts import Kind
from embryo_core.records.embryo import Embryo, Key, Picture, with_latest_day
from embryo_core.records.profile import Topic
from embryo_core.records.questions import Answers, Choice, Questions
from embryo_core.records.record import StoredEmbryo
from embryo_core.records.roles import User
from embryo_core.services.changing import changing
from embryo_core.storage import taken_back
from embryo_core.storage.workspace import Workspace


def move_embryo(
    workspace: Workspace, user: User, embryo: Embryo, typed: Key, answers: Answers | None = None
) -> int:
    key, questions = _checked(typed), Questions(answers)
    with changing(workspace, user, Kind.MOVE, [embryo], [key]) as change:
        entry = change.entry(embryo)
        is_whole = entry.cycle.embryos == [entry]
        to = corrections.cohort_for(change.record, key, questions, entry.cycle, is_whole)
        corrections.move_embryo(change.record, entry, to, key.embryo_id, questions)
        change.subject = f"embryo {embryo.id}"
    return to.id or 0


def move_cohort(
    workspace: Workspace,
    user: User,
    embryos: Sequence[Embryo],
    typed: Key,
    answers: Answers | None = None,
) -> int:
    """Give all of a cohort's embryos another patient or cycle. Its age and the like go along."""
    key, questions = _checked(typed._replace(embryo_id="all")).cohort, Questions(answers)
    with changing(workspace, user, Kind.MOVE, embryos, [key]) as change:
        cycle = change.entry(embryos[0]).cycle
        if len(cycle.embryos) != len(embryos):
            raise OutdatedError
        to = corrections.cohort_for(change.record, key, questions, cycle, is_whole=True)
        if to is cycle:
            corrections.respell(cycle, key)
        else:
            corrections.move_cohort(change.record, cycle, to, questions)
        change.subject = f"cohort {cycle.id}"
    return to.id or 0


def move_picture(
    workspace: Workspace,
    user: User,
    embryo: Embryo,
    picture: Picture,
    typed: Key,
    answers: Answers | None = None,
) -> int:
    """Give a still to the embryo with those ids, which is made if need be."""
    key, questions = _checked(typed), Questions(answers)
    with changing(workspace, user, Kind.MOVE, [embryo], [key]) as change:
        entry, still = change.entry(embryo), change.still(embryo, picture)
        to = corrections.cohort_for(change.record, key, questions, entry.cycle)
        corrections.move_picture(change.record, entry, still, to, key.embryo_id, questions)
        _take_back_its_day(workspace, embryo, entry, still)
        change.subject = f"picture {picture.id} of embryo {embryo.id}"
    return to.id or 0


def merge_embryos(workspace: Workspace, user: User, embryo: Embryo, into: Embryo | None) -> None:
    if into is None or embryo.id == into.id:
        raise UserError("Choose another embryo.")
    with changing(workspace, user, Kind.MERGE, [embryo, into]) as change:
        corrections.merge_embryos(change.entry(embryo), change.entry(into))
        change.subject = f"embryo {embryo.id} into embryo {into.id}"


def merge_patients(
    workspace: Workspace, user: User, embryo: Embryo, into_id: str, answers: Answers | None = None
) -> int:
    """Give all the cycles of the embryo's patient to the patient with the other id."""
    key, questions = Key(ids.tidied(into_id)), Questions(answers)
    with changing(workspace, user, Kind.MERGE, [embryo], [key]) as change:
        entry = change.entry(embryo)
        patient, found = entry.cycle.patient, change.record.patients.get(key.folded.patient_id)
        if patient is None or found is None or not found.herself.cohorts:
            raise UserError(f"There is no patient {key.patient_id} to merge this one with.")
        into = found.herself
        if into is patient:
            raise UserError("That is the same patient.")
        questions.ask(
            Topic.MERGE,
            f"Every cycle of {patient.description} would go to {into.description}.",
            {Choice.YES: "They are one patient, so merge them"},
        )
        corrections.merge_patients(change.record, patient, into, questions)
        change.subject = f"patient {patient.id} into patient {into.id}"
    return entry.today.cycle.id or 0


def remove_embryo(workspace: Workspace, user: User, embryo: Embryo) -> None:
    with changing(workspace, user, Kind.REMOVAL, [embryo]) as change:
        corrections.remove_embryo(change.entry(embryo))
        change.subject = f"embryo {embryo.id}"


def remove_picture(workspace: Workspace, user: User, embryo: Embryo, picture: Picture) -> None:
    with changing(workspace, user, Kind.REMOVAL, [embryo]) as change:
        entry, still = change.entry(embryo), change.still(embryo, picture)
        corrections.remove_picture(entry, still)
        _take_back_its_day(workspace, embryo, entry, still)
        change.subject = f"picture {picture.id} of embryo {embryo.id}"


def _take_back_its_day(
    workspace: Workspace, embryo: Embryo, entry: StoredEmbryo, still: Picture
) -> None:
    """If a picture that has now gone had moved the embryo's day on."""
    if still in entry.pictures or entry.findings.get("day") != still.day:
        return
    for day in filter(None, taken_back.former_values(workspace, embryo, "day", still.arrival)):
        entry.findings = with_latest_day(entry.findings | {"day": day}, entry.pictures)


def _checked(typed: Key) -> Key:
    key = typed.tidied
    if not key.embryo_id:
        raise UserError("The embryo needs an id.")
    if max(map(len, key)) > limits.ID_LENGTH:
        raise UserError(f"An id has {limits.ID_LENGTH} characters at most.")
    return key
