"""The tab "Card": one model, and what can be done with it."""

import streamlit as st

from embryo_core.dashboard import session, text, widgets
from embryo_core.dashboard.models import recalibrating
from embryo_core.dashboard.research_choices import MODEL
from embryo_core.dashboard.session import Visit
from embryo_core.models.bundle import Bundle
from embryo_core.models.standalone import fits_one_file
from embryo_core.models.targets import Direction, direction_of
from embryo_core.reports.research_wording import card_facts
from embryo_core.services import model_exchange, policies, registry


def show(visit: Visit, bundle: Bundle) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        _offer_activation(visit, bundle)
        _offer_downloads(visit, bundle)
        st.page_link("pages/evaluate.py", label="Evaluate it", query_params={MODEL: bundle.name})
    if direction_of(bundle.card) is Direction.WORSE:
        text.notice("Its highest score goes to the poorest embryo, so it cannot rank.", "warning")
    if bundle.card.head().is_estimate:
        recalibrating.show(visit)
    text.facts(card_facts(bundle.card, policies.policy_of(visit.workspace)))


def _offer_activation(visit: Visit, bundle: Bundle) -> None:
    """A model counts as active only while it holds every slot that it has a head for."""
    active = registry.active_models(visit.workspace)
    held = {model.slot for model in active if model.card.name == bundle.name}
    is_active = held == set(bundle.card.slots)
    direction = direction_of(bundle.card)
    may_rank = direction is Direction.BETTER
    if direction is Direction.UNKNOWN and not is_active:
        may_rank = st.checkbox("A higher score means a better embryo", key=f"better-{bundle.name}")
    activate = session.action(
        lambda: registry.activate(*visit, bundle.name, higher_is_better=may_rank),
        f"{bundle.name} is active. Cohorts are scored with it when they are next opened.",
    )
    label = "Active" if is_active else "Activate"
    st.button(label, type="primary", disabled=is_active or not may_rank, on_click=activate)
    if held:
        switch_off = session.action(
            lambda: registry.switch_off(*visit, bundle.name), f"{bundle.name} is switched off."
        )
        st.button("Switch off", on_click=switch_off)


def _offer_downloads(visit: Visit, bundle: Bundle) -> None:
    def exported(single_file: bool) -> bytes:
        with visit.workspace.again() as workspace:
            return model_exchange.export_model(workspace, visit.user, bundle, single_file)

    widgets.download(
        "Bundle",
        f"{bundle.name}.zip",
        lambda: exported(single_file=False),
        help="For another lab. It holds no pictures and no ids.",
    )
    if fits_one_file(bundle.model()):
        widgets.download(
            "One ONNX file",
            f"{bundle.name}.onnx",
            lambda: exported(single_file=True),
            help="From a crop, factors or timings to the score.",
        )
