"""The sections of the Models page."""

import streamlit as st

from embryo_core.common.files import File
from embryo_core.dashboard import session, text, widgets
from embryo_core.models.bundle import Bundle
from embryo_core.models.card import Head
from embryo_core.models.standalone import fits_one_file
from embryo_core.records.words import SLOT_LABELS
from embryo_core.reports.figures.style import NAMES
from embryo_core.services import registry, sharing
from embryo_core.storage.workspace import Workspace


def _figure(head: Head) -> str:
    own = head.figures
    if "roc_auc" in own:
        low, high = own["roc_auc_ci"]
        return (
            f"AUC {own['roc_auc']:.2f} ({low:.2f}–{high:.2f}), n = {own['n']}"
            + ". May be no better than chance" * head.may_be_chance
        )
    return f"accuracy {own['accuracy']:.2f}, n = {own['n']}" if own else "not tested"


def actions(workspace: Workspace, bundle: Bundle) -> None:
    panel, name = registry.panel(workspace), bundle.name
    is_active = all(
        getattr(panel.get((bundle.card.species, slot)), "card", None) == bundle.card
        for slot in bundle.card.slots
    )
    with st.container(horizontal=True, vertical_alignment="center"):
        activate = session.action(
            lambda: registry.activate(workspace, name),
            f"{name} is active. Cohorts are scored with it when they are next opened.",
        )
        st.button(
            "Active" if is_active else "Activate",
            type="primary",
            disabled=is_active,
            on_click=activate,
        )
        widgets.download(
            "Bundle",
            f"{name}.zip",
            lambda: sharing.export_model(workspace.again(), bundle),
            help="For another lab. It holds no pictures and no ids.",
        )
        if fits_one_file(bundle.card.head()):
            widgets.download(
                "One ONNX file",
                f"{name}.onnx",
                lambda: sharing.export_model(workspace.again(), bundle, True),
                help="From a crop to its score.",
            )
        st.page_link("pages/evaluate.py", label="Evaluate it", query_params={"model": name})


def card(workspace: Workspace, bundle: Bundle) -> None:
    own = bundle.card
    threshold, source = registry.threshold_of(workspace, own)
    text.facts(
        {
            "Predicts": own.predicts,
            "Its number": own.score_name,
            "Species": own.species.capitalize(),
            "Learned from": "Simulated: " * own.simulated + own.data,
            "Out of fold": "\n".join(
                f"{NAMES.get(head.slot, head.slot)}: {_figure(head)}" for head in own.heads
            ),
            "Population": own.population[:1].upper() + own.population[1:],
            "Limits": "\n".join(own.caveats),
            "HQB threshold": threshold and f"{threshold:.2f}, {source}",
            "Ages seen": own.scope.ages and f"{own.scope.ages[0]:g} to {own.scope.ages[1]:g}",
            "Made": (
                f"{own.created}, by the recipe {own.recipe}, with seed {own.seed}"
                + f", on {', '.join(own.backbones)}" * bool(own.backbones)
            ),
            "Licence": own.licence,
        }
    )


def active(workspace: Workspace) -> None:
    panel = registry.panel(workspace)
    places = sorted(
        panel, key=lambda place: (place[0] != "human", [*SLOT_LABELS, place[1]].index(place[1]))
    )
    rows = (
        [
            species.capitalize(),
            NAMES.get(slot, slot),
            panel[species, slot].card.name,
            _figure(panel[species, slot].head),
        ]
        for species, slot in places
    )
    text.table(["Species", "For", "Model", "Out of fold"], (map(text.tag, row) for row in rows))
    if history := registry.activations(workspace):
        st.button(
            text.literal(f"Roll back {history[-1]}"),
            on_click=session.action(lambda: registry.roll_back(workspace), "Rolled back."),
        )


def comparison(workspace: Workspace) -> None:
    text.say(
        "These figures are each from a model's own data. For a fair contest, lay the models over"
        " each other on Evaluate.",
        muted=True,
    )
    widgets.table(registry.overview(workspace), "models", {"auc_low": "95% from", "auc_high": "to"})


def importer(workspace: Workspace) -> None:
    file = st.file_uploader("A bundle exported by Embryo Core", type="zip")
    name = st.text_input("Store it under another name (optional)", width=340)
    if file:
        store = session.action(
            lambda: sharing.import_model(
                workspace, File.in_memory(file.name, file.getvalue()), name.strip() or None
            ),
            "Imported. It is not active.",
        )
        st.button("Import", type="primary", on_click=store)
