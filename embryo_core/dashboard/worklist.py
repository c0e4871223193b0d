"""For Home: the cycles that wait for something, or those that are searched for."""

import streamlit as st

from embryo_core.dashboard import panel, session, widgets
from embryo_core.dashboard.session import Visit
from embryo_core.dashboard.text import tag
from embryo_core.records.worklist import Entry, Wait
from embryo_core.reports import identity, worklist_wording
from embryo_core.server import strips
from embryo_core.services import cohorts, worklist
from embryo_core.services.worklist import Worklist

KEY = "worklist"
ROWS_A_PAGE = 10
ALL_OPEN, EVERYTHING = "open", "everything"
PAGE_FOR = {Wait.EVENTS: "time_lapse", Wait.OUTCOME: "outcomes"}
"""Where each is dealt with, if not on Compare."""


def show(visit: Visit, wanted: str) -> None:
    work = worklist.today(*visit)
    chosen = _choose_filter(work, is_searching=bool(wanted))
    if wanted or chosen == EVERYTHING:
        numbers = cohorts.matching(*visit, wanted)
    else:
        numbers = work.open if chosen == ALL_OPEN else work.waiting_for(Wait(chosen))
    above_pages = st.container()
    start = widgets.page_start(len(numbers), ROWS_A_PAGE, key=f"page-{chosen}-{wanted}")
    entries = worklist.entries(*visit, work, numbers[start : start + ROWS_A_PAGE])
    about = tag(worklist_wording.found(len(numbers)), "ec-muted") if wanted else ""
    nothing = "" if numbers or wanted else tag("Nothing is waiting.", "ec-empty ec-muted")
    with above_pages:
        panel.show(f'{about}{nothing}<div class="ec-rows">{"".join(map(_row, entries))}</div>', KEY)


def _choose_filter(work: Worklist, is_searching: bool) -> str:
    labels = {
        ALL_OPEN: f"All open · {len(work.open):,}",
        **{
            str(wait): f"{words} · {len(work.waiting_for(wait)):,}"
            for wait, words in worklist_wording.FILTERS.items()
        },
        EVERYTHING: "Everything stored",
    }
    return widgets.filters(labels, "worklist-filter", disabled=is_searching, lasts=True)


def _row(entry: Entry) -> str:
    cohort = entry.cohort
    waits = [
        _link(words, entry, PAGE_FOR.get(wait, "compare"), f"ec-chip ec-wait-{wait}")
        for wait, words in worklist_wording.waits(entry).items()
    ]
    return (
        f'<article class="ec-row ec-cycle"><div class="ec-whose">'
        f"{_link(identity.heading(cohort), entry, 'compare', 'ec-name ec-opens-row')}"
        f"{tag(' · '.join(identity.particulars([cohort])), 'ec-muted')}</div>"
        f"{_thumbnails(entry)}<div>{tag(worklist_wording.day_and_size(entry), 'ec-strong')}"
        f"{tag(worklist_wording.last_changed(cohort), 'ec-muted')}</div>"
        f'<div class="ec-chips">{"".join(waits)}</div></article>'
    )


def _link(words: str, entry: Entry, page: str, kind: str) -> str:
    return panel.link(words, session.address_of(entry.cohort.id, page), kind)


def _thumbnails(entry: Entry) -> str:
    """Each shows its own part of the one strip."""
    source = strips.address(entry.cohort.id, session.is_in_demo())
    shown = min(entry.pictured, strips.MOST_PICTURES)
    shifts = [place / (strips.MOST_PICTURES - 1) for place in range(shown)]
    images = [f'<img alt="" src="{source}" style="object-position:{by:.0%}">' for by in shifts]
    if entry.pictured > shown:
        images.append(tag(f"+{entry.pictured - shown}", "ec-muted"))
    return f'<div class="ec-thumbnails">{"".join(images)}</div>'
