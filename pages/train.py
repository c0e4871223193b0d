import streamlit as st

from embryo_core.dashboard import research_choices, session, text, widgets
from embryo_core.dashboard.dataset_reading import read_dataset
from embryo_core.dashboard.train import (
    by_goal,
    research,
    status,
)
from embryo_core.services import datasets

visit = session.visit()
heading = st.container(horizontal=True, vertical_alignment="bottom")
with heading:
    text.title("Train", "A model of your own, on this computer. It goes on if you close the tab.")
if not datasets.shown_to(*visit):
    text.notice("There is nothing to train on yet. Upload pictures with a sheet of outcomes first.")
    st.stop()
with st.container():
    status.show(visit)

with heading:
    dataset_name = research_choices.choose_dataset(visit, "train-dataset")
dataset = read_dataset(visit, dataset_name)
tabs = {"A model": by_goal.show, "Research": research.show}
for name in widgets.tabs(list(tabs), "train-tab"):
    tabs[name](visit, dataset)
