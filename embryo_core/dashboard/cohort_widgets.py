"""How Compare and Time-lapse come by their cohort and its ranking."""

from collections.abc import Sequence

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from embryo_core.dashboard import job_widgets, session, text, widgets
from embryo_core.dashboard.session import Visit
from embryo_core.records.cohort import Cohort
from embryo_core.records.embryo import Embryo
from embryo_core.reports import identity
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


def heading_row() -> DeltaGenerator:
    """For `whose` and the page's tools. It stays in view as the page scrolls."""
    return st.container(horizontal=True, vertical_alignment="center", key="whose")


def whose(shown: Sequence[Cohort]) -> None:
    name = text.tag(identity.heading(shown[0]), "ec-title", "h1")
    st.html(name + text.tag(" · ".join(identity.particulars(shown)), "ec-particulars"))


def picker(visit: Visit, cohort: Cohort, page: str) -> None:
    """Offer the patient's other cohorts and those searched for, to be opened on the page named."""
    popover = st.popover("Other cohorts", key=f"others-{cohort.id}", on_change="rerun")
    if not popover.open:
        return
    with popover:
        wanted = widgets.search_box("Name, patient, cycle or embryo", width=360)
        hers = [] if wanted else cohorts.of_patient(*visit, cohort)
        for other in dict.fromkeys([*hers, *cohorts.search(*visit, wanted, MOST_FOUND)]):
            label = text.literal(identity.in_brief(other))
            if other.id != cohort.id and st.button(label, f"open-{other.id}", type="tertiary"):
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
