"""Which patient an id means, and her name and date of birth."""

from embryo_core.records import ids
from embryo_core.records.columns import Facts, label
from embryo_core.records.profile import Topic
from embryo_core.records.questions import Choice, Questions
from embryo_core.records.record import Patient, Record


def patient_for(
    record: Record, patient_id: str, questions: Questions, apart_from: Patient | None = None
) -> Patient | None:
    """The stored patient, or a new one. An id that is only like a stored one is asked about, and
    so is one that has been corrected to another.

    If it is hers, it is kept as another id of hers, so that it is asked about once.
    """
    if not patient_id:
        return None
    known = record.patients.get(patient_id.casefold())
    if known is None:
        alike = record.patients_like(patient_id)
        # One whose id was corrected to another of these is no further possibility.
        alike = [
            each for each in alike if each is not apart_from and each.corrected_to not in alike
        ]
        same = _ask_who(patient_id, alike, questions) if alike else None
        known = record.add_patient(Patient(patient_id, merged_into=same))
    patient = known.herself
    corrected = patient.corrected_to
    if corrected and corrected is not apart_from and _ask_who(patient_id, [corrected], questions):
        patient.become(corrected)
    return patient.herself


def state(patient: Patient, said: Facts, questions: Questions) -> None:
    """Take a name and a date of birth. Another than the stored one may be another woman's."""
    known = patient.facts
    for column, value in said.items():
        stored = known.setdefault(column, value)
        if _are_same(column, stored, value):
            continue
        if _ask_which(patient, column, stored, value, questions) == Choice.SHEET:
            known[column] = value
    set_facts(patient, known)


def differ(patient: Patient, other: Patient) -> bool:
    """Whether their names or dates of birth say that they are two women."""
    known = other.facts
    return not all(
        _are_same(column, value, known.get(column, value))
        for column, value in patient.facts.items()
    )


def set_facts(patient: Patient, facts: Facts) -> None:
    name, born = facts.get("patient_name"), facts.get("date_of_birth")
    patient.name = str(name) if name else None
    patient.born = str(born) if born else None


def _ask_who(patient_id: str, alike: list[Patient], questions: Questions) -> Patient | None:
    by_choice = {f"{Choice.SAME}-{number}": patient for number, patient in enumerate(alike, 1)}
    if len(alike) == 1:
        by_choice = {Choice.SAME: alike[0]}
    choices = {choice: f"She is {patient.description}" for choice, patient in by_choice.items()}
    listed = " or ".join(patient.patient_id for patient in alike)
    answer = questions.ask(
        Topic.PATIENT,
        f"Is patient {patient_id} the same as patient {listed}?",
        choices | {Choice.OTHER: f"{patient_id} is another patient"},
    )
    return by_choice.get(answer)


def _ask_which(
    patient: Patient, column: str, stored: object, said: object, questions: Questions
) -> str:
    return questions.ask(
        Topic.NAME,
        f'"{label(column)}" of {patient.patient_id} is both {stored} and {said}. If these are two'
        " women, correct the id in the sheet.",
        {Choice.KEEP: f"It is {stored}", Choice.SHEET: f"It is {said}"},
    )


def _are_same(column: str, first: object, second: object) -> bool:
    if column == "patient_name":
        return _words_of(str(first)) == _words_of(str(second))
    return first == second


def _words_of(name: str) -> list[str]:
    """A name is the same in any order, and with or without its accents."""
    return sorted(ids.likeness(word) for word in name.replace(",", " ").split())
