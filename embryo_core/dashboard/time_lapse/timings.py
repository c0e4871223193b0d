"""The tab "Timings": the cohort on one chart."""

from collections.abc import Sequence

import streamlit as st

from embryo_core.common.text import natural, sentences
from embryo_core.dashboard import text, widgets
from embryo_core.dashboard.session import Visit
from embryo_core.records.embryo import Embryo
from embryo_core.records.events import TIMINGS
from embryo_core.records.timings import INTERVALS
from embryo_core.records.words import Species
from embryo_core.reports import timing_wording
from embryo_core.reports.figures.timings import MAIN_TIMINGS, cohort_timings
from embryo_core.reports.timing_rows import TimingRow
from embryo_core.services.usual_timings import UsualTimings, usual_timings

ROWS_ON_A_PAGE = 30


def show(visit: Visit, embryos: Sequence[Embryo]) -> None:
    """All of a cohort's embryos. Those with a time-lapse must have its events."""
    embryos = sorted(embryos, key=lambda embryo: natural(embryo.key.embryo_id))
    has_human = any(embryo.species_or_human is Species.HUMAN for embryo in embryos)
    usual = usual_timings(visit.workspace) if has_human else UsualTimings({}, {})
    text.notices(timing_wording.without_timings(embryos), "info")
    start = widgets.page_start(len(embryos), ROWS_ON_A_PAGE, "timings-page")
    on_page = (TimingRow.of(each, usual.ranges) for each in embryos[start:][:ROWS_ON_A_PAGE])
    rows = [row for row in on_page if not row.is_empty]
    if not rows:
        return
    shown = _choose_timings(rows)
    ranged = [*shown, *INTERVALS]
    widgets.chart(cohort_timings(rows, shown, timing_wording.whose_ranges(usual, ranged)))
    about = timing_wording.about_ranges(usual, ranged, embryos)
    text.say(sentences(timing_wording.ABOUT_INTERVALS, about), muted=True)


def _choose_timings(rows: Sequence[TimingRow]) -> list[str]:
    """The others make each row taller and busier, so they are drawn on request."""
    known = [name for name in TIMINGS if any(name in row.timings for row in rows)]
    others = [name for name in known if name not in MAIN_TIMINGS]
    if others and st.toggle(f"Also show {', '.join(others)}", value=others == known):
        return [name for name in TIMINGS if name in MAIN_TIMINGS or name in others]
    return list(MAIN_TIMINGS)
