"""The training that is going on, or how the last one ended."""

import streamlit as st

from embryo_core.dashboard import job_widgets, text
from embryo_core.dashboard.research_choices import MODEL
from embryo_core.dashboard.session import Visit
from embryo_core.services import jobs, registry
from embryo_core.services.job_requests import TrainingJob
from embryo_core.storage.jobs import State


def show(visit: Visit) -> None:
    job_widgets.show_jobs(visit, TrainingJob)
    recent = jobs.recent(visit.workspace, TrainingJob)
    if not recent:
        return
    job, request = recent[0]
    if job.state is State.DONE:
        _announce(visit, request.settings.name)


def _announce(visit: Visit, model: str) -> None:
    message = f"{model} is trained."
    if model not in registry.activations(visit.workspace):
        message += " It is not active: evaluate it first."
    with st.container(horizontal=True, vertical_alignment="center"):
        text.notice(message)
        st.page_link(
            "pages/evaluate.py",
            label="Evaluate it",
            icon=":material/arrow_forward:",
            query_params={MODEL: model},
        )
