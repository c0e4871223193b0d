"""The tab "Another dataset": evaluate the model on embryos that it has not seen."""

import streamlit as st

from embryo_core.dashboard import job_widgets, session, text
from embryo_core.dashboard.dataset_reading import read_dataset
from embryo_core.dashboard.evaluate.judged import JudgedModel
from embryo_core.dashboard.research_choices import choose_dataset, choose_outcome
from embryo_core.dashboard.session import Visit
from embryo_core.models.card import Card
from embryo_core.services import evaluations, jobs, registry
from embryo_core.services.job_requests import EvaluationJob
from embryo_core.training.settings import Target


def show(visit: Visit, model: JudgedModel) -> None:
    name = model.card.name
    if model.bundle.is_starter or registry.trained_here_as(visit.workspace, model.bundle):
        text.say("Patients that the model was trained on are left out.", muted=True)
    else:
        text.say(
            "This model was trained elsewhere, so make sure that these patients were not among"
            " its own.",
            muted=True,
        )
    with st.container(horizontal=True, vertical_alignment="bottom"):
        request = _choose_request(visit, model.card, model.trained_on)
        title = f"Evaluating {name} on {request.dataset}"
        start = session.action(lambda: jobs.start(*visit, title, request))
        st.button("Evaluate", type="primary", on_click=start)
    job_widgets.show_jobs(visit, EvaluationJob, lambda other: other.model == name)
    if request.dataset in evaluations.evaluated_on(visit.workspace, name):
        text.notice(f"The result is ready: choose {request.dataset} under “Judged on”.")


def _choose_request(visit: Visit, card: Card, trained_on: str | None) -> EvaluationJob:
    """A model of stages or grades needs no outcome."""
    dataset = choose_dataset(visit, "other-dataset", last=trained_on)
    if card.head().classes:
        return EvaluationJob(model=card.name, dataset=dataset)
    outcome = choose_outcome(read_dataset(visit, dataset), Target.of_card(card))
    return EvaluationJob(model=card.name, dataset=dataset, target=outcome)
