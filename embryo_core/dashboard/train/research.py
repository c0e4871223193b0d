"""The tab "Research": every recipe with all its options, and the papers' studies."""

from collections.abc import Callable

import streamlit as st

from embryo_core.dashboard import research_choices, text, widgets
from embryo_core.dashboard.dataset_reading import DatasetReading
from embryo_core.dashboard.session import Visit
from embryo_core.dashboard.train import factors, new_model, options, window_scan
from embryo_core.training.recipes.table import RECIPES, Learns
from embryo_core.training.settings import Settings


def show(visit: Visit, dataset: DatasetReading) -> None:
    with st.container(horizontal=True):
        recipe = options.choose_recipe(dataset)
        learns_outcome = RECIPES[recipe].learns is Learns.OUTCOME
        outcome = research_choices.choose_outcome(dataset) if learns_outcome else None
    text.say(f"{RECIPES[recipe].summary.removesuffix('.')}.", muted=True)
    settings = options.choose_settings(visit, dataset, recipe, outcome)

    tabs: dict[str, Callable[[Visit, DatasetReading, Settings], None]] = {
        "This recipe": new_model.show
    }
    if learns_outcome:
        tabs |= {"Window scan": window_scan.show, "Factors": factors.show}
    for name in widgets.tabs(list(tabs), "research-tab"):
        tabs[name](visit, dataset, settings)
