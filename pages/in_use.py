import streamlit as st

from embryo_core.dashboard import in_use, session, text, widgets
from embryo_core.reports.in_use import rows, wording

OF_DECISIONS = {
    "Scores and refusals": in_use.show_scores,
    "Expected and observed": in_use.show_outcomes,
    "Choices": in_use.show_choices,
}
PICTURES = "Pictures"

visit = session.visit()
heading = st.container(horizontal=True, vertical_alignment="bottom")
with st.container():
    found = in_use.figures(visit)
    in_use.warn_of_drift(found.pictures or [])
with heading:
    text.title("In use", "What was shown when the clinic decided, and what came of it, by month.")
    species = in_use.choose_species(found)
    if found.months or found.pictures:
        widgets.download_rows(
            "All months", "in-use", lambda: rows.by_month(found.months or [], found.pictures or [])
        )

months = [month for month in found.months or () if month.species is species]
for name in widgets.tabs([*OF_DECISIONS, PICTURES], "in-use-tab"):
    if name == PICTURES:
        if found.pictures is None:
            text.say(wording.PICTURES_AWAITED)
        else:
            in_use.show_pictures([each for each in found.pictures if each.kind.species is species])
    elif months:
        OF_DECISIONS[name](months)
    elif found.months is not None:
        text.say(wording.NO_DECISIONS)
