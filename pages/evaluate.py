import streamlit as st

from embryo_core.dashboard import research_choices, session, text, widgets
from embryo_core.dashboard.evaluate import judged, tabs

visit = session.visit()
with st.container(horizontal=True, vertical_alignment="bottom"):
    text.title("Evaluate", "How a model does on embryos that it has not seen.")
    bundle = research_choices.choose_model(visit.workspace)
    model = judged.choose_embryos(visit, bundle)
    st.page_link(
        "pages/models.py", label="Its card", query_params={research_choices.MODEL: bundle.name}
    )
with st.container():
    model = judged.choose_subgroups(visit, model)
    judged.show_headline(model)

offered = tabs.offered(visit, model)
if offered:
    for name in widgets.tabs(list(offered), "evaluate-tab"):
        offered[name](visit, model)
