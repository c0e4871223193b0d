"""The lab's order of PGT results."""

import streamlit as st

from embryo_core.common.text import capitalised
from embryo_core.dashboard import session, text
from embryo_core.dashboard.session import Visit
from embryo_core.records.words import Genetics
from embryo_core.reports.labels import GENETICS_WORDS
from embryo_core.scoring.policy import SET_APART
from embryo_core.services import policies

CHOICES = (1, 2, 3, 4, SET_APART)


def show(visit: Visit) -> None:
    text.say(
        "Genetics outranks any score: every embryo of tier 1 comes before any of tier 2. One that"
        " is set apart is shown, but never ranked. So is one with three pronuclei.",
        muted=True,
    )
    tiers = policies.policy_of(visit.workspace).tiers

    def save() -> None:
        chosen = {genetics: st.session_state[f"tier-{genetics}"] for genetics in Genetics}
        policies.set_tiers(*visit, chosen)

    with st.form("tiers"):
        with st.grid(3):
            for genetics in Genetics:
                st.selectbox(
                    capitalised(GENETICS_WORDS[genetics]),
                    CHOICES,
                    index=CHOICES.index(tiers[genetics]),
                    format_func=_label,
                    key=f"tier-{genetics}",
                )
        st.form_submit_button("Save tiers", type="primary", on_click=session.action(save, "Saved."))


def _label(tier: int) -> str:
    return "Set apart" if tier == SET_APART else f"Tier {tier}"
