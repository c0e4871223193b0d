import streamlit as st

from embryo_core.dashboard import research_choices, session, text, widgets
from embryo_core.dashboard.models import card, importing, lists

visit = session.visit()
with st.container(horizontal=True, vertical_alignment="bottom"):
    text.title(
        "Models",
        "The lab's own models score embryos only once you activate them.",
    )
    bundle = research_choices.choose_model(visit.workspace)

tabs = {
    "Card": lambda: card.show(visit, bundle),
    "Active models": lambda: lists.show_active(visit),
    "All models": lambda: lists.show_all(visit),
    "Import": lambda: importing.show(visit),
}
for name in widgets.tabs(list(tabs), "models-tab"):
    tabs[name]()
