"""The tab "High-quality blastocysts": the threshold, and what early scores say above it."""

from functools import partial

import streamlit as st

from embryo_core.dashboard import session, text, widgets
from embryo_core.dashboard.evaluate.judged import JudgedModel
from embryo_core.dashboard.session import Visit
from embryo_core.models.card import Card
from embryo_core.reports.figures import high_quality
from embryo_core.reports.research_wording import about_high_quality
from embryo_core.services import policies


def show(visit: Visit, model: JudgedModel) -> None:
    policy = policies.policy_of(visit.workspace)
    threshold = policy.threshold_of(model.card) or 0.0
    text.say(about_high_quality(model.card, policy))
    _offer_override(visit, model.card, threshold)
    scatters = high_quality.scatters(model.tested, threshold, model.card.target)
    if scatters:
        text.say("Each p is a binomial test against the rate of the whole group.", muted=True)
    widgets.charts(*scatters, high_quality.aucs(model.tested, threshold))
    rows = partial(high_quality.embryo_rows, model.tested, threshold)
    widgets.download_rows("Each embryo's scores", "high-quality", rows)


def _offer_override(visit: Visit, card: Card, threshold: float) -> None:
    # With the threshold in its key, the box follows a change that was made elsewhere.
    key = f"threshold-{card.name}-{threshold}"
    override = session.action(
        lambda: policies.set_threshold(*visit, card.name, st.session_state[key])
    )
    restore = session.action(lambda: policies.set_threshold(*visit, card.name, None))
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.number_input(
            "Override the threshold",
            min_value=0.0,
            max_value=1.0,
            value=threshold,
            step=0.01,
            key=key,
            width=220,
            on_change=override,
        )
        st.button("Use the model's own", disabled=threshold == card.hqb_threshold, on_click=restore)
