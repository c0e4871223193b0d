"""The audit trail: filtered, a page at a time, and whole as a file."""

from datetime import date

import streamlit as st

from embryo_core.dashboard import session, text, widgets
from embryo_core.dashboard.session import Visit
from embryo_core.records.cohort import Cohort
from embryo_core.reports import identity, trail_wording
from embryo_core.reports.spreadsheets import csv_bytes
from embryo_core.services import erasure, trail
from embryo_core.services.access import Action
from embryo_core.storage.patient_rows import PatientRows
from embryo_core.storage.trail import Wanted
from embryo_core.storage.trail_details import DetailedEntry

HEADER = ("When", "Who", "Action", "Patient", "Embryo", "What")
MOST_LINES = 6
EARLIEST_DAY = date(2000, 1, 1)
PAGES = "trail-pages"
NOBODY = PatientRows([], [], [], [])


def show(visit: Visit) -> None:
    text.say(
        "Who did what, newest first. The trail cannot be changed. Names and values are looked up"
        " in the record, so those of an erased patient are gone, and row numbers (#) are left.",
        muted=True,
    )
    wanted = _filters(visit)
    starts = _page_starts(wanted)
    page = trail.page(*visit, wanted, starts[-1] if starts else None)
    if not page.entries:
        text.say("No entries.", muted=True)
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        oldest = page.entries[-1].entry.number
        st.button("Newer", disabled=not starts, on_click=_go_to, args=(wanted, starts[:-1]))
        older = (wanted, [*starts, oldest])
        st.button("Older", disabled=not page.has_older, on_click=_go_to, args=older)
        _download(visit, wanted)
    with st.container(key="trail"):
        text.table(HEADER, map(_cells, page.entries))


def _filters(visit: Visit) -> Wanted:
    with st.container(horizontal=True):
        users, actions = ["", *trail.users(*visit)], ["", *sorted(Action)]
        user = st.selectbox(
            "Who", users, format_func=lambda name: name or "Anybody", key="trail-who"
        )
        action = st.selectbox("Action", actions, format_func=lambda name: name or "Any")
        first_day = st.date_input("From", None, EARLIEST_DAY, format="YYYY-MM-DD")
        last_day = st.date_input("To", None, EARLIEST_DAY, format="YYYY-MM-DD")
        patient = _patient(visit)
    return Wanted(user, action, first_day, last_day, patient)


def _patient(visit: Visit) -> PatientRows | None:
    typed = st.text_input(
        "Patient", max_chars=widgets.LONGEST_SEARCH, type="search", placeholder="Name or id"
    )
    if not typed or not typed.strip():
        return None
    # One cohort stands for its patient.
    found = {_whose(cohort): cohort for cohort in erasure.search(*visit, typed)}
    if not found:
        return NOBODY
    chosen = st.selectbox("Found", list(found))
    return trail.rows_of_patient(*visit, found[chosen])


def _whose(cohort: Cohort) -> str:
    heading = identity.heading(cohort)
    return f"{heading} ({cohort.key.patient_id})" if cohort.patient_name else heading


def _page_starts(wanted: Wanted) -> list[int]:
    """The last entry of each newer page. Another filter begins again at the newest."""
    filtered_by, starts = session.on_this_page().get(PAGES, (None, []))
    return starts if filtered_by == wanted else []


def _go_to(wanted: Wanted, starts: list[int]) -> None:
    session.on_this_page()[PAGES] = wanted, starts


def _download(visit: Visit, wanted: Wanted) -> None:
    def sheet() -> bytes:
        entries = trail.export(*visit, wanted)
        return csv_bytes(trail_wording.sheet_rows(entries), trail_wording.COLUMNS)

    label = "Download the whole trail" if wanted == Wanted() else "Download all that match"
    widgets.download(label, "audit-trail.csv", sheet)


def _cells(detailed: DetailedEntry) -> list[str]:
    entry, details = detailed.entry, detailed.details
    lines = trail_wording.what(entry, details)
    if detailed.is_cut_short or len(lines) > MOST_LINES:
        lines = [*lines[:MOST_LINES], "The download has the rest."]
    cells = (
        f"{entry.at:%Y-%m-%d %H:%M:%S}",
        entry.user,
        entry.action,
        "\n".join(_first(trail_wording.patients(details))),
        "\n".join(_first(trail_wording.embryos(details))),
        "\n".join(lines),
    )
    return [text.tag(cell, "ec-text") for cell in cells]


def _first(names: list[str]) -> list[str]:
    return [*names[:MOST_LINES], "and others"] if len(names) > MOST_LINES else names
