"""The tab "Card": one model, and what can be done with it."""

import streamlit as st

from embryo_core.dashboard import text, widgets
from embryo_core.dashboard.models import activating, recalibrating
from embryo_core.dashboard.research_choices import MODEL
from embryo_core.dashboard.session import Visit
from embryo_core.models.bundle import Bundle
from embryo_core.models.standalone import fits_one_file
from embryo_core.models.targets import Direction, direction_of
from embryo_core.reports.research_wording import card_facts
from embryo_core.services import model_exchange, policies


def show(visit: Visit, bundle: Bundle) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        is_asked = activating.offer(visit, bundle)
        _offer_downloads(visit, bundle)
        st.page_link("pages/evaluate.py", label="Evaluate it", query_params={MODEL: bundle.name})
    # Always there, so that the card below keeps its place.
    above_card = st.container()
    if direction_of(bundle.card) is Direction.WORSE:
        text.notice("Its highest score goes to the poorest embryo, so it cannot rank.", "warning")
    if bundle.card.head().is_estimate:
        recalibrating.show(visit)
    text.facts(card_facts(bundle.card, policies.policy_of(visit.workspace)))
    if is_asked:
        with above_card:
            activating.confirm(visit, bundle)


def _offer_downloads(visit: Visit, bundle: Bundle) -> None:
    def exported(single_file: bool) -> bytes:
        return model_exchange.export_model(*visit, bundle, single_file)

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
