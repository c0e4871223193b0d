"""The choices that Train, Evaluate and Models share: a model, a dataset and its outcome."""

from datetime import date

import streamlit as st

from embryo_core.common.text import counted
from embryo_core.dashboard import text
from embryo_core.dashboard.dataset_reading import DatasetReading
from embryo_core.dashboard.session import Visit
from embryo_core.intake.sheets.cells import yes_or_no
from embryo_core.models.bundle import Bundle
from embryo_core.models.card import LIVE_BIRTH
from embryo_core.models.targets import Direction, Sides, target_label
from embryo_core.records.words import Slot, Species
from embryo_core.services import datasets, demo_workspace, jobs, registry
from embryo_core.services.evaluations import OtherOutcome
from embryo_core.services.job_requests import TrainingJob
from embryo_core.storage.workspace import Workspace
from embryo_core.training.settings import Target

MODEL = "model"
"""The chosen model's place in the address."""
CHOSEN_MODEL = "chosen-model"


def choose_model(workspace: Workspace) -> Bundle:
    """At first it is the one in the address. The choice goes back there, for a reload to find."""
    bundles = {bundle.name: bundle for bundle in registry.all_models(workspace)}
    newest = next(iter(bundles.values()))
    chosen = st.session_state.get(CHOSEN_MODEL) or st.query_params.get(MODEL)
    wanted = chosen or _usual_model(workspace, newest)
    # Set in every run, or the box on the next page would start again at its first model.
    st.session_state[CHOSEN_MODEL] = wanted if wanted in bundles else newest.name
    name = st.selectbox("Model", bundles, key=CHOSEN_MODEL, width=340)
    st.query_params[MODEL] = name
    return bundles[name]


def choose_dataset(visit: Visit, key: str, last: str | None = None) -> str:
    """The largest comes first, unless it is the one to put `last`."""
    sizes = datasets.shown_to(*visit)
    return st.selectbox(
        "Dataset",
        sorted(sizes, key=lambda name: name == last),
        format_func=lambda name: f"{name} ({counted(sizes[name], 'embryo')})",
        key=key,
        width=420,
    )


def choose_outcome(dataset: DatasetReading, preferred: Target | None = None) -> OtherOutcome:
    """A column and, unless it holds yes and no, which of its values are on which side."""
    preferred = preferred or Target()
    columns = list(dataset.targets)
    usual = columns.index(_usual_target(dataset, preferred.column))
    column = st.selectbox("Predict", columns, usual, format_func=target_label)
    values = dataset.targets[column]
    if column == preferred.column and preferred.positive:
        text.say(f"{preferred.sides.in_words}, as the model was trained.")
        return OtherOutcome(target=column, positive=preferred.positive, negative=preferred.negative)
    if all(yes_or_no(value) is not None for value in values):
        return OtherOutcome(target=column)
    if Sides.of(column, values[0], values[-1]).direction is Direction.WORSE:
        values = values[::-1]
    return OtherOutcome(
        target=column,
        positive=st.selectbox("Positive value", values),
        negative=st.selectbox("Negative value", values, len(values) - 1),
    )


def free_name(workspace: Workspace, recipe: str) -> str:
    """The recipe and the date, with a number if a model or a live job has that name."""
    taken = {bundle.name for bundle in registry.all_models(workspace)}
    for job, request in jobs.recent(workspace, TrainingJob):
        if job.is_live:
            taken.add(request.settings.name)
    stem = f"{recipe}-{date.today()}"
    name = stem
    number = 1
    while name in taken:
        number += 1
        name = f"{stem}-{number}"
    return name


def _usual_model(workspace: Workspace, newest: Bundle) -> str:
    """The newest that the lab made. Failing that, and in the demo, the one for blastocysts."""
    if newest.is_starter or demo_workspace.is_demo(workspace):
        model = registry.active_models(workspace).get(Species.HUMAN, Slot.BLASTOCYST)
        return model.card.name if model else newest.name
    return newest.name


def _usual_target(dataset: DatasetReading, preferred: str) -> str:
    """Live birth is always on offer, but is chosen at first only if the dataset records births."""
    if preferred != LIVE_BIRTH and preferred in dataset.targets:
        return preferred
    if dataset.has_births:
        return LIVE_BIRTH
    return list(dataset.targets)[-1]
