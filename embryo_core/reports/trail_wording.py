"""The audit trail's entries, in words and as a sheet."""

import re
from collections.abc import Iterable, Iterator, Sequence

from embryo_core.common.text import capitalised
from embryo_core.records.columns import label
from embryo_core.reports.history_wording import difference_line
from embryo_core.reports.spreadsheets import Row
from embryo_core.services.access import Action
from embryo_core.storage.trail import TrailEntry
from embryo_core.storage.trail_details import Detail, DetailedEntry

COLUMNS = ("entry", "at", "user", "action", "subject", "patient", "embryo", "what")
# A spreadsheet's cell holds 32,767 characters, so a larger entry goes on in further rows.
DETAILS_A_ROW = 100
ROW_NUMBER = re.compile(r"\b(embryo|cohort|patient|picture|doubt) (\d+)\b")
# What the columns for patient and embryo say better.
NAMING = re.compile(r"^(embryo|cohort) \d+: | of embryo \d+$")
NEEDING_NO_WORDS = (Action.LOGGED_IN, Action.LOGGED_OUT)


def patients(details: Sequence[Detail]) -> list[str]:
    """One of whom a cohort is listed is not listed by her id as well."""
    titles = {detail.cohort for detail in details}
    with_cohort = {title.rpartition(", ")[0] for title in titles} - {""}
    return _each_once(_patient(detail) for detail in details if detail.cohort not in with_cohort)


def embryos(details: Sequence[Detail]) -> list[str]:
    """With their cohorts, if they are of several."""
    is_mixed = _is_of_several(details)
    named = (detail for detail in details if detail.embryo_id)
    return _each_once(
        f"{detail.embryo_id} ({detail.cohort})" if is_mixed else detail.embryo_id
        for detail in named
    )


def what(entry: TrailEntry, details: Sequence[Detail]) -> list[str]:
    """A line for each value that was changed. Where none is known, what the entry itself says."""
    is_mixed = _is_of_several(details)
    lines = _each_once(
        _in_cohort(detail, difference_line(detail.difference), is_mixed)
        for detail in details
        if detail.difference
    )
    if lines and entry.action != Action.IMPORTED:
        return lines
    return _each_once([_subject(entry, is_named=bool(details)), *lines])


def sheet_rows(entries: Iterable[DetailedEntry]) -> Iterator[Row]:
    for detailed in entries:
        entry = detailed.entry
        for start in range(0, len(detailed.details) or 1, DETAILS_A_ROW):
            details = detailed.details[start : start + DETAILS_A_ROW]
            yield {
                "entry": entry.number,
                "at": entry.at.isoformat(" ", "seconds"),
                "user": entry.user,
                "action": entry.action,
                "subject": entry.subject,
                "patient": "\n".join(patients(details)),
                "embryo": "\n".join(embryos(details)),
                "what": "\n".join(what(entry, details)),
            }


def _subject(entry: TrailEntry, is_named: bool) -> str:
    if entry.action in NEEDING_NO_WORDS:
        return ""
    subject = entry.subject
    if is_named and not entry.about.act:
        subject = NAMING.sub("", subject)
        if entry.action == Action.EDITED:
            subject = ", ".join(map(label, subject.split(", ")))
    # So that row 3 is not taken for the embryo that is called 3.
    subject = ROW_NUMBER.sub(r"\1 #\2", subject)
    return capitalised(subject) if any(entry.about) and entry.action != Action.EXPORTED else subject


def _patient(detail: Detail) -> str:
    return f"{detail.patient_name} ({detail.cohort})" if detail.patient_name else detail.cohort


def _is_of_several(details: Sequence[Detail]) -> bool:
    return len({detail.cohort for detail in details}) > 1


def _in_cohort(detail: Detail, words: str, is_mixed: bool) -> str:
    return f"{detail.cohort} · {words}" if is_mixed and words and detail.cohort else words


def _each_once(texts: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(filter(None, texts)))
