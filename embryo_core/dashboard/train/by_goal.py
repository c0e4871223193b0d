"""The tab "A model": say what it is for, and the recipe follows from the data."""

import streamlit as st

from embryo_core.dashboard import research_choices, text
from embryo_core.dashboard.dataset_reading import DatasetReading
from embryo_core.dashboard.session import Visit
from embryo_core.dashboard.train import new_model, options
from embryo_core.reports.training_wording import GOAL_LABELS, GOAL_SUMMARIES, picked
from embryo_core.training.goals import Goal, Options, recipe_for_a_column
from embryo_core.training.settings import Settings, Target

ANOTHER_COLUMN = "Predict another column"


def show(visit: Visit, dataset: DatasetReading) -> None:
    goals: dict[str, Goal | None] = {label: goal for goal, label in GOAL_LABELS.items()}
    goals[ANOTHER_COLUMN] = None
    usual = list(goals.values()).index(dataset.usual_goal)
    chosen = st.radio("Goal", goals, usual, horizontal=True, key=f"goal-{dataset.name}")
    goal = goals[chosen]
    given = dataset.options_for(goal) if goal else _for_another_column(dataset)
    settings = Settings(backbone=options.usual_backbone(visit), **given)
    if goal:
        text.say(f"{GOAL_SUMMARIES[goal]} {picked(goal, settings)}", muted=True)
    if settings.borrows:
        with st.expander("Options"), st.grid(3, min_column_width=230, vertical_alignment="bottom"):
            settings = settings.changed(**options.choose_what_is_borrowed(visit, dataset, settings))
    new_model.show(visit, dataset, settings, stem=goal or settings.recipe)


def _for_another_column(dataset: DatasetReading) -> Options:
    with st.container(horizontal=True):
        outcome = research_choices.choose_outcome(dataset, Target(column=list(dataset.targets)[-1]))
    return {"recipe": recipe_for_a_column(dataset.embryos), **outcome.model_dump()}
