"""Start a study from a page."""

from typing import TypeVar

import streamlit as st

from embryo_core.dashboard import job_widgets, session
from embryo_core.dashboard.session import Visit
from embryo_core.services import jobs, studies
from embryo_core.services.job_requests import StudyJob
from embryo_core.training.studies.results import Study

Result = TypeVar("Result", bound=Study)


def offer_study(
    visit: Visit, button: str, request: StudyJob, result_type: type[Result]
) -> Result | None:
    """Show a button that starts the study, and its progress. Returns its latest result."""

    def is_same_study(other: StudyJob) -> bool:
        is_alike = (other.study, other.dataset, other.model) == (
            request.study,
            request.dataset,
            request.model,
        )
        return is_alike and other.settings.outcome.sides == request.settings.outcome.sides

    st.button(button, on_click=session.action(lambda: jobs.start(*visit, button, request)))
    job_widgets.show_jobs(visit, StudyJob, is_same_study)
    latest = studies.latest(*visit, request)
    return latest if isinstance(latest, result_type) else None
