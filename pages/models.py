import streamlit as st

from embryo_core.dashboard import evaluation_view, model_view, session, text, widgets

workspace = session.workspace()
with st.container(horizontal=True, vertical_alignment="bottom"):
    text.title("Models", "A model scores embryos only once you activate it.")
    bundle = evaluation_view.choose_model(workspace)

for name in widgets.tabs(["Card", "Active models", "All models", "Import"], "models-tab"):
    if name == "Card":
        model_view.actions(workspace, bundle)
        model_view.card(workspace, bundle)
    elif name == "Active models":
        model_view.active(workspace)
    elif name == "All models":
        model_view.comparison(workspace)
    else:
        model_view.importer(workspace)
