"""Activating a model: it is first set beside the present order, and then the user confirms."""

import streamlit as st

from embryo_core.dashboard import session, text, widgets
from embryo_core.dashboard.session import Visit
from embryo_core.models.bundle import Bundle
from embryo_core.models.targets import Direction, direction_of
from embryo_core.reports import activation_wording
from embryo_core.reports.activation_wording import Comparison
from embryo_core.services import present_order, registry

ASKED = "asked-to-activate"
COMPARISONS = "comparisons"


def offer(visit: Visit, bundle: Bundle) -> bool:
    """Returns whether it has been asked for, and waits to be confirmed.

    A model counts as active only while it holds every slot that it has a head for.
    """
    active = registry.active_models(visit.workspace)
    held = {model.slot for model in active if model.card.name == bundle.name}
    is_active = held == set(bundle.card.slots)
    direction = direction_of(bundle.card)
    may_rank = direction is Direction.BETTER
    if direction is Direction.UNKNOWN and not is_active:
        may_rank = st.checkbox("A higher score means a better embryo", key=f"better-{bundle.name}")
    may_activate = may_rank and not is_active
    kept = session.on_this_page()
    is_asked = may_activate and kept.get(ASKED) == bundle.name
    if not is_asked:
        kept[ASKED] = None

    def ask() -> None:
        kept[ASKED], kept[COMPARISONS] = bundle.name, {}

    label = "Active" if is_active else "Activate"
    st.button(label, type="primary", disabled=is_asked or not may_activate, on_click=ask)
    if held:
        switch_off = session.action(
            lambda: registry.switch_off(*visit, bundle.name), f"{bundle.name} is switched off."
        )
        st.button("Switch off", on_click=switch_off)
    return is_asked


def confirm(visit: Visit, bundle: Bundle) -> None:
    """The buttons come before the work, so that nobody has to wait for pictures to be read."""
    activations = registry.activations(visit.workspace)
    present = tuple(activations), frozenset(registry.switched_off(visit.workspace))
    comparisons = session.on_this_page()[COMPARISONS]
    with st.container(border=True):
        st.html(text.tag(f"{bundle.name} beside the present order", element="strong"))
        above_buttons = st.container()
        _buttons(visit, bundle, activations, comparisons.get(present))
    with above_buttons:
        if present not in comparisons:
            with st.spinner("Comparing"), widgets.progress() as progress:
                contest = present_order.contest(*visit, bundle, progress)
                comparisons[present] = activation_wording.comparison(contest)
            st.rerun()
        _show(comparisons[present])


def _buttons(visit: Visit, bundle: Bundle, seen: list[str], comparison: Comparison | None) -> None:
    kept = session.on_this_page()

    def close() -> None:
        kept[ASKED] = None

    def activate() -> None:
        # `offer` has had the user's word for a target whose meaning we cannot tell.
        registry.activate(*visit, bundle.name, higher_is_better=True, seen=seen)
        close()

    label = "Activate without waiting"
    if comparison:
        label = "Activate anyway" if comparison.has_warning else "Confirm and activate"
    done = f"{bundle.name} is active. Cohorts are scored with it when they are next opened."
    with st.container(horizontal=True):
        st.button(
            label,
            "confirm-activation",
            type="primary" if comparison and not comparison.has_warning else "secondary",
            on_click=session.action(activate, done),
        )
        st.button("Cancel", "cancel-activation", on_click=close)


def _show(comparison: Comparison) -> None:
    is_warning = comparison.has_warning
    text.notices([each.text for each in comparison.verdicts], "warning" if is_warning else "info")
    if comparison.rows:
        cells = ([text.tag(cell) for cell in row] for row in comparison.rows)
        text.table(activation_wording.HEADINGS, cells)
    text.say(comparison.first_choices)
    text.say(" ".join(comparison.notes), muted=True)
