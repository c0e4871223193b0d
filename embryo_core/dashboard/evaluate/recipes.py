"""The tab "Recipes": other recipes on the model's own dataset."""

import streamlit as st

from embryo_core.dashboard import text, widgets
from embryo_core.dashboard.evaluate.judged import JudgedModel
from embryo_core.dashboard.session import Visit
from embryo_core.dashboard.study_widgets import offer_study
from embryo_core.reports.figures import studies
from embryo_core.reports.research_wording import about_recipes
from embryo_core.reports.study_tables import Metric, as_rows, recipe_rows
from embryo_core.services.job_requests import StudyJob
from embryo_core.training.recipes.table import RECIPES, Learns
from embryo_core.training.settings import FEWEST_FOLDS, Settings
from embryo_core.training.studies.results import RecipesResult, StudyKind

USUAL_RECIPES = ["viability", "dl", "lenet"]


def show(visit: Visit, model: JudgedModel) -> None:
    text.say(
        "Any recipes on this model's dataset and target, all on the same folds, with no further"
        " factors and no model of yours to start from.",
        muted=True,
    )
    comparison = offer_study(visit, "Compare the recipes", _choose_request(model), RecipesResult)
    if comparison:
        _show_comparison(comparison)


def _choose_request(model: JudgedModel) -> StudyJob:
    """It opens on the protocol of Turki & Wei 2022: two folds, ten rounds."""
    offered = [
        name
        for name, plan in RECIPES.items()
        if plan.learns is Learns.OUTCOME and not plan.recalibrates
    ]
    with st.container(horizontal=True):
        recipes = st.multiselect("Recipes", offered, USUAL_RECIPES)
        folds = st.number_input("Folds in a round", FEWEST_FOLDS, max_value=10, value=2, width=150)
        rounds = st.number_input("Rounds", min_value=2, max_value=50, value=10, width=150)
    trained = Settings.of_card(model.card)
    as_published = st.checkbox("Each as its paper has it", not trained.borrows)
    return StudyJob(
        study=StudyKind.RECIPES,
        dataset=model.trained_on or "",
        settings=trained.changed(
            folds=folds, repeats=rounds, hold_out=False, as_published=as_published
        ),
        recipes=recipes,
    )


def _show_comparison(comparison: RecipesResult) -> None:
    text.say(about_recipes(comparison))
    headings_as_they_are = {metric.label: metric.label for metric in Metric}
    widgets.table(recipe_rows(comparison), "recipes", headings_as_they_are)
    metrics: list[Metric] = list(Metric)
    metric = st.selectbox("Figure", metrics, format_func=lambda shown: shown.label, width=300)
    widgets.charts(studies.recipe_boxes(comparison, metric), studies.recipe_curves(comparison))
    widgets.table(as_rows(comparison.pairs), "pairs")
