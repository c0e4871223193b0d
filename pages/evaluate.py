import streamlit as st

from embryo_core.dashboard import evaluation_view, session, text, widgets

workspace = session.workspace()
with st.container(horizontal=True, vertical_alignment="bottom"):
    text.title("Evaluate", "How a model does on embryos that it has not seen.")
    bundle = evaluation_view.choose_model(workspace)
    evaluation = evaluation_view.choose_evaluation(workspace, bundle)
    st.page_link("pages/models.py", label="Its card", query_params={"model": bundle.name})
evaluation_view.headline(evaluation)
if names := evaluation_view.sections(evaluation):
    for name in widgets.tabs(names, "evaluate-tab"):
        evaluation_view.SECTIONS[name](evaluation)
