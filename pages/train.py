import streamlit as st

from embryo_core.dashboard import research_choices, session, text, widgets
from embryo_core.dashboard.dataset_reading import read_dataset
from embryo_core.dashboard.train import factors, new_model, options, status, window_scan
from embryo_core.services import datasets
from embryo_core.training.recipes.table import RECIPES, Learns

visit = session.visit()
text.title("Train", "A model of your own, on this computer. Training goes on if you close the tab.")
if not datasets.sizes(visit.workspace):
    text.notice("There is nothing to train on yet. Upload pictures with a sheet of outcomes first.")
    st.stop()
with st.container():
    status.show(visit)

with st.container(horizontal=True):
    dataset_name = research_choices.choose_dataset(visit.workspace, "train-dataset")
    dataset = read_dataset(visit, dataset_name)
    recipe = options.choose_recipe(dataset)
    learns_outcome = RECIPES[recipe].learns is Learns.OUTCOME
    outcome = research_choices.choose_outcome(dataset) if learns_outcome else None
text.say(f"{RECIPES[recipe].summary}.", muted=True)
settings = options.choose_settings(visit, dataset, recipe, outcome)

tabs = {"A model": new_model.show}
if learns_outcome:
    tabs |= {"Window scan": window_scan.show, "Factors": factors.show}
for name in widgets.tabs(list(tabs), "train-tab"):
    tabs[name](visit, dataset, settings)
