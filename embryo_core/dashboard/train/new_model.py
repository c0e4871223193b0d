"""What a new model will learn from, and the button that starts the training."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from embryo_core.common.errors import UserError
from embryo_core.dashboard import job_widgets, session, text, widgets
from embryo_core.dashboard.dataset_reading import DatasetReading
from embryo_core.dashboard.research_choices import free_name
from embryo_core.dashboard.session import Visit
from embryo_core.reports.spreadsheets import csv_bytes
from embryo_core.reports.training_wording import selection_facts
from embryo_core.services import exporting, jobs, registry
from embryo_core.services.job_requests import EventsJob, TrainingJob
from embryo_core.services.starting_models import named_start
from embryo_core.training.data.enough import TooLittleDataError, check_enough
from embryo_core.training.settings import Settings
from embryo_core.training.starts import choose_start


def show(visit: Visit, dataset: DatasetReading, settings: Settings, stem: str = "") -> None:
    """Time-lapses can be counted only once their events have been found, so that comes first.

    `stem` begins the name that is suggested, in place of the recipe's.
    """
    if dataset.events_to_find and settings.needs_events:
        request = EventsJob(dataset=dataset.name)
        job_widgets.wait_for(visit, f"events-{dataset.name}", "Reading the time-lapses", request)
    else:
        above = st.container()
        is_enough = _preview(visit, dataset, settings, above)
        with above:
            _offer_training(visit, dataset.name, settings, stem or settings.recipe, is_enough)
    widgets.download(
        "This dataset as CSV", "dataset.csv", lambda: _as_csv(visit, dataset.name), type="tertiary"
    )


def _preview(
    visit: Visit, dataset: DatasetReading, settings: Settings, above: DeltaGenerator
) -> bool:
    """Show what will be used, and `above` it why that is not enough. Returns whether it is."""
    try:
        selection = dataset.selection(settings)
        start = choose_start(
            selection, settings, named_start(visit.workspace, settings, selection.labels)
        )
        text.facts(selection_facts(selection, settings, start))
        check_enough(selection, settings)
    except TooLittleDataError as error:
        # Those left out are in the table.
        mistake = error.reason
    except UserError as error:
        mistake = str(error)
    else:
        return True
    with above:
        text.notice(mistake, "error")
    return False


def _offer_training(
    visit: Visit, dataset: str, settings: Settings, stem: str, is_enough: bool
) -> None:
    suggested = free_name(visit.workspace, stem)
    # With the suggestion in its key, the box starts afresh once that name has been taken.
    key = f"name-{suggested}"

    def start() -> None:
        named = settings.changed(name=st.session_state[key].strip())
        registry.check_name_is_free(visit.workspace, named.name)
        jobs.start(*visit, f"Training {named.name}", TrainingJob(dataset=dataset, settings=named))

    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.text_input("Name of the model", suggested, key=key, width=320)
        st.button(
            "Start training",
            type="primary",
            disabled=not is_enough,
            on_click=session.action(start, "Training has started. Its progress is at the top."),
        )


def _as_csv(visit: Visit, dataset: str) -> bytes:
    export = exporting.export_dataset(*visit, dataset)
    return csv_bytes(export.rows, export.columns)
