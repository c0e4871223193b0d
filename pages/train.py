import streamlit as st

from embryo_core.dashboard import session, text, training_view, widgets
from embryo_core.services import datasets
from embryo_core.training.settings import RECIPES

workspace = session.workspace()
text.title("Train", "A model of your own, on this computer. Training goes on if you close the tab.")
if not datasets.sizes(workspace):
    text.notice("There is nothing to train on yet. Upload pictures with a sheet of outcomes first.")
    st.stop()
with st.container():
    widgets.show_jobs(workspace, "train")
    training_view.finished(workspace)

with st.container(horizontal=True):
    dataset = training_view.choose_dataset(workspace, "train-dataset")
    recipe = st.selectbox("Recipe", RECIPES)
    embryos = training_view.members(
        workspace, dataset, time_lapses=RECIPES[recipe].learns == "stage"
    )
    target = (
        training_view.choose_target(workspace, embryos)
        if RECIPES[recipe].learns == "outcome"
        else {}
    )
text.say(f"{RECIPES[recipe].summary}.", muted=True)
settings = training_view.choose_settings(workspace, dataset, embryos, recipe, target)

for name in widgets.tabs(
    ["A model", "Window scan", "Factors"] if target else ["A model"], "train-tab"
):
    if name == "A model":
        training_view.launch(workspace, dataset, settings, training_view.preview(embryos, settings))
        widgets.download(
            "This dataset as CSV",
            "dataset.csv",
            lambda: training_view.dataset_csv(workspace, dataset),
            type="tertiary",
        )
    elif name == "Window scan":
        training_view.window_scan(workspace, dataset, settings)
    else:
        training_view.factor_studies(workspace, dataset, settings)
