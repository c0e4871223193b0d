"""The button that recalibrates the published estimate on the lab's own births."""

import streamlit as st

from embryo_core.common.errors import UserError
from embryo_core.common.text import counted
from embryo_core.dashboard import job_widgets, session, text
from embryo_core.dashboard.dataset_reading import read_dataset
from embryo_core.dashboard.research_choices import choose_dataset, free_name
from embryo_core.dashboard.session import Visit
from embryo_core.services import datasets, jobs, registry
from embryo_core.services.job_requests import TrainingJob
from embryo_core.training.data.enough import check_enough
from embryo_core.training.recipes.table import RECALIBRATED
from embryo_core.training.settings import Settings

OFFER = (
    "With about 100 known outcomes, this estimate can be recalibrated into the lab's own chance of"
    " live birth. The order of embryos stays."
)


def show(visit: Visit) -> None:
    with st.container(border=True):
        text.say(OFFER)
        if datasets.shown_to(*visit):
            _offer(visit)
        job_widgets.show_jobs(visit, TrainingJob, lambda request: request.activates)
        for model in registry.active_models(visit.workspace):
            if model.head.is_estimate and model.head.calibrated:
                text.notice(f"{model.card.name} is active, and Compare shows its chances.")


def _offer(visit: Visit) -> None:
    settings = Settings(recipe=RECALIBRATED)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        dataset = choose_dataset(visit, "recalibrate-on")
        selection = read_dataset(visit, dataset).selection(settings)
        shortfall = ""
        try:
            check_enough(selection, settings)
        except UserError as error:
            shortfall = str(error)

        def start() -> None:
            named = settings.changed(name=free_name(visit.workspace, RECALIBRATED))
            request = TrainingJob(dataset=dataset, settings=named, activates=True)
            jobs.start(*visit, "Recalibrating the estimate", request)

        label = f"Recalibrate on {counted(len(selection.labels), 'outcome')}, and activate"
        st.button(label, disabled=bool(shortfall), on_click=session.action(start))
    text.say(shortfall, muted=True)
