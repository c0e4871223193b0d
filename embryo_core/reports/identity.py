"""Whose embryos they are, as it heads each of a patient's screens and print-outs."""

from collections.abc import Sequence
from datetime import date

from embryo_core.common.text import capitalised
from embryo_core.records.cohort import Cohort


def day_in_words(day: date) -> str:
    """One that no country misreads.

    >>> day_in_words(date(1990, 3, 2))
    '2 Mar 1990'
    """
    return f"{day.day} {day:%b %Y}"


def heading(cohort: Cohort) -> str:
    """Her name, or else whatever is known to tell the cohort by."""
    if cohort.patient_name:
        return cohort.patient_name
    return f"Patient {cohort.key.patient_id}" if cohort.key.patient_id else cohort.title


def particulars(cohorts: Sequence[Cohort]) -> list[str]:
    """What follows the `heading`. The cohorts are one patient's."""
    first = cohorts[0]
    parts = []
    if first.born:
        parts.append(f"Born {day_in_words(first.born)}")
    if first.patient_name:
        parts.append(f"ID {first.key.patient_id}")
    parts += _ages(cohorts)
    if first.key.patient_id:
        parts.append(capitalised(first.cycle_name) if len(cohorts) == 1 else "All cycles")
    else:
        parts.append("No patient on record")
    return parts


def in_brief(cohort: Cohort) -> str:
    """For a list to pick from."""
    return f"{cohort.patient_name} ({cohort.title})" if cohort.patient_name else cohort.title


def _ages(cohorts: Sequence[Cohort]) -> list[str]:
    """A cycle's age is the egg provider's, so her own is added where that is not it."""

    def at_retrieval(donated: bool) -> str:
        ages = {each.age for each in cohorts if each.age and each.has_donor_eggs == donated}
        return " and ".join(f"{age:g}" for age in sorted(ages))

    parts = []
    if own := at_retrieval(donated=False):
        parts.append(f"Age {own} at retrieval")
    elif (years := cohorts[0].years_old(date.today())) is not None:
        parts.append(f"Age {years}")
    if donors := at_retrieval(donated=True):
        parts.append(f"Egg donor aged {donors}")
    elif any(cohort.has_donor_eggs for cohort in cohorts):
        parts.append("Donor eggs")
    return parts
