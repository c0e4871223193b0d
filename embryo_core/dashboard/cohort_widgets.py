"""How Compare and Time-lapse come by their cohort and its ranking."""

from collections.abc import Sequence

import streamlit as st

from embryo_core.dashboard import job_widgets, session, text, widgets
from embryo_core.dashboard.session import Visit
from embryo_core.records.cohort import Cohort
from embryo_core.records.embryo import Embryo
from embryo_core.scoring.results import Result
from embryo_core.services import cohorts, ranking, registry
from embryo_core.services.job_requests import ScoringJob

MOST_FOUND = 8


def cohort_or_stop(visit: Visit, page_title: str) -> Cohort:
    """The chosen cohort. If the workspace has none, the page says so and ends."""
    cohort = session.chosen_cohort(visit)
    if cohort is None:
        text.title(page_title, "There are no embryos yet. Upload a cohort first.")
        st.stop()
    return cohort


def picker(visit: Visit, cohort: Cohort, page: str) -> None:
    """Offer the patient's other cohorts and those searched for, to be opened on the page named."""
    with st.popover("Other cohorts"):
        wanted = st.text_input(
            "Find a cohort", type="search", placeholder="Patient, cycle or embryo"
        )
        found = cohorts.search(*visit, wanted or "", MOST_FOUND)
        for other in dict.fromkeys([*cohorts.of_patient(*visit, cohort), *found]):
            if other.id == cohort.id:
                continue
            if st.button(text.literal(other.title), key=f"open-{other.id}", type="tertiary"):
                session.open_cohort(other.id, page)


def ranked(visit: Visit, embryos: Sequence[Embryo], across_cycles: bool = False) -> list[Result]:
    """A few pictures are scored at once. More are a job's work, and the page stops to wait."""
    models = registry.active_models(visit.workspace)
    ids = [embryo.id for embryo in embryos if embryo.id is not None]
    name = f"score-{hash(tuple(ids))}"
    # What a job leaves undone, such as a lost file, another would leave undone too.
    is_prepared = job_widgets.has_just_finished(visit, name)
    if not is_prepared and ranking.is_long_work(visit.workspace, models, embryos):
        job_widgets.wait_for(visit, name, "Scoring", ScoringJob(embryos=ids))
        text.say("This goes on if you close the tab.", muted=True)
        st.stop()
    with widgets.progress() as progress:
        return ranking.rank(*visit, models, embryos, progress, across_cycles=across_cycles)
