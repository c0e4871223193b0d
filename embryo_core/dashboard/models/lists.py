"""The tabs that list models: the active ones, and all of them."""

import streamlit as st

from embryo_core.dashboard import session, text, widgets
from embryo_core.dashboard.session import Visit
from embryo_core.models.bundle import Model
from embryo_core.records.words import Slot, Species
from embryo_core.reports.labels import SLOT_LABELS
from embryo_core.reports.model_tables import model_rows
from embryo_core.reports.research_wording import out_of_fold
from embryo_core.services import registry


def show_active(visit: Visit) -> None:
    """The model in each slot, and a button that undoes the latest activation."""
    models = sorted(registry.active_models(visit.workspace), key=_species_then_slot)
    text.table(["Species", "For", "Model", "Out of fold"], map(_cells, models))
    if not any(model.slot is Slot.PN for model in models):
        text.say(
            "Pronuclei have no starter, since we have no graded pictures of them. Train a model,"
            " or take eMLife's under “Import”.",
            muted=True,
        )
    if off := registry.switched_off(visit.workspace):
        text.say(f"Switched off: {', '.join(sorted(off))}.", muted=True)
    activations = registry.activations(visit.workspace)
    if activations:
        roll_back = session.action(lambda: registry.roll_back(*visit, activations), "Rolled back.")
        st.button(text.literal(f"Roll back {activations[-1]}"), on_click=roll_back)


def show_all(visit: Visit) -> None:
    text.say(
        "These figures are each from a model's own data. For a fair contest, lay the models over"
        " each other on Evaluate.",
        muted=True,
    )
    rows = model_rows(registry.all_models(visit.workspace), registry.active_models(visit.workspace))
    widgets.table(rows, "models", {"auc_low": "95% from", "auc_high": "to"})


def _species_then_slot(model: Model) -> tuple[int, int]:
    return list(Species).index(model.card.species), list(Slot).index(model.slot)


def _cells(model: Model) -> list[str]:
    card = model.card
    cells = [card.species.capitalize(), SLOT_LABELS[model.slot], card.name, out_of_fold(model.head)]
    return [text.tag(cell) for cell in cells]
