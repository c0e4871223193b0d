"""The buttons on a card, and the confirmation that each of them opens."""

from collections.abc import Sequence
from datetime import date
from functools import partial

import streamlit as st

from embryo_core.common.errors import UserError
from embryo_core.common.text import counted
from embryo_core.dashboard import cohort_widgets, panel, session, text
from embryo_core.dashboard.compare import card_html, grading
from embryo_core.dashboard.dialogs import Dialog
from embryo_core.dashboard.panel import Press
from embryo_core.dashboard.session import Visit
from embryo_core.intake.sheets.cells import read_cell
from embryo_core.records import fates
from embryo_core.records.decision import Confirmation
from embryo_core.records.roles import Right
from embryo_core.records.words import Fate
from embryo_core.reports import card_wording, decision_wording
from embryo_core.reports.card_wording import Card
from embryo_core.reports.identity import day_in_words
from embryo_core.reports.tables import ranking_row
from embryo_core.services import decisions
from embryo_core.services.comparing import View

VERBS = {Fate.TRANSFERRED: "Transfer", Fate.FROZEN: "Freeze", Fate.DISCARDED: "Discard"}
LONGEST_NOTE = 1000
LONGEST_NAME = 100
MOST_NAMED = 2
ALL = 0
"""Among the embryos' row numbers, which begin at 1."""


def buttons(visit: Visit, card: Card, is_advised: bool) -> str:
    """HTML, for the fates that the embryo may still have and the user may give."""
    embryo = card.result.embryo
    offered = []
    for fate, verb in VERBS.items():
        right = Right.TRANSFER if fate is Fate.TRANSFERRED else Right.DECIDE
        if visit.user.may(right) and _may_have(card, fate):
            kind = "ec-primary" if is_advised and fate is Fate.TRANSFERRED else ""
            name = f"{fate}-{embryo.id}-{embryo.version}"
            offered.append(panel.button(verb, name, kind, about=f"{verb} {card.name}"))
    return f'<div class="ec-actions">{"".join(offered)}</div>' if offered else ""


def begin(view: View, cards: Sequence[Card], press: Press) -> None:
    """Open the confirmation for one of `buttons`, on the record as it is now."""
    said, number, version = press.name.split("-")
    fate = Fate(said)
    card = next((card for card in cards if str(card.result.embryo.id) == number), None)
    if card is None or not _may_have(card, fate):
        now = f"{card.name} has been {card.result.embryo.fate}" if card else "That embryo has gone"
        session.leave_message(f"{now} meanwhile. Nothing was recorded.", "warning")
        return
    notices = []
    if str(card.result.embryo.version) != version:
        notices.append(f"{card.name} has changed since the page was drawn. Look again.")
    if grading.key_of(view) in press.unsaved:
        notices.append("There are changes under “Grade” that are not saved, and not shown here.")
    draw = partial(_confirmation, view, cards, card, fate, notices)
    Dialog.open(f"Confirm: {VERBS[fate].lower()}", draw)


def _may_have(card: Card, fate: Fate) -> bool:
    return fate in fates.NEXT_STATES[card.result.embryo.fate]


def _confirmation(
    view: View, cards: Sequence[Card], first: Card, fate: Fate, notices: list[str], dialog: Dialog
) -> None:
    visit, key = dialog.visit, dialog.key
    cohort_widgets.whose(view.cohorts)
    text.notices(notices, "warning")
    left, right = st.columns([2, 3], gap="medium")
    with right:
        chosen = [first, *_choose_others(cards, first, fate, key)]
        _fields(visit, chosen, fate, key)
    left.html(f'<div class="ec-chosen">{"".join(map(_as_chosen, chosen))}</div>')
    names = " and ".join(card.name for card in chosen)
    if len(chosen) > MOST_NAMED:
        names = counted(len(chosen), "embryo")

    def record() -> None:
        typed = st.session_state
        done_on = _read_date(typed[f"{key}-date"])
        said = Confirmation(typed[f"{key}-note"], typed[f"{key}-witness"], done_on)
        rows = {card.result: ranking_row(card.result) for card in cards}
        decisions.decide(*visit, rows, [card.result for card in chosen], fate, said)
        session.leave_message(
            f"Recorded as {fate} on {day_in_words(done_on)}: {names}. It can be withdrawn under"
            " History."
        )

    with right:
        dialog.buttons(f"{VERBS[fate]} {names}", record)


def _fields(visit: Visit, chosen: Sequence[Card], fate: Fate, key: str) -> None:
    with st.container(horizontal=True):
        # Streamlit's own field for dates goes back to its last good one without a word.
        day = st.text_input(
            "Date", str(date.today()), LONGEST_NAME, f"{key}-date", placeholder="YYYY-MM-DD"
        )
        st.text_input("Witness (optional)", max_chars=LONGEST_NAME, key=f"{key}-witness")
    with st.container():
        needs_a_reason = _warn(visit, chosen, fate, day)
    label = "Reason" if needs_a_reason else "Note (optional)"
    st.text_input(label, max_chars=LONGEST_NOTE, key=f"{key}-note")


def _read_date(typed: str) -> date:
    """As a sheet's cell is read."""
    try:
        return date.fromisoformat(str(read_cell("transfer_date", typed.strip())["transfer_date"]))
    except (ValueError, KeyError) as error:
        raise UserError(f'"{typed}" is no clear date. Write it like {date.today()}.') from error


def _choose_others(cards: Sequence[Card], first: Card, fate: Fate, key: str) -> list[Card]:
    others = {
        card.result.embryo.id: card for card in cards if card is not first and _may_have(card, fate)
    }
    if not others:
        return []
    labels = {id_: text.literal(card.name) for id_, card in others.items()}
    if fate is Fate.FROZEN and len(others) > 1:
        labels = {ALL: "All the others", **labels}
    chosen = st.pills(
        f"Also {VERBS[fate].lower()}",
        labels,
        selection_mode="multi",
        format_func=labels.__getitem__,
        key=f"{key}-others",
        wrap=True,
    )
    return [card for id_, card in others.items() if id_ in chosen or ALL in chosen]


def _as_chosen(card: Card) -> str:
    """Here it is said, too, if it has not been tested."""
    chips = card_wording.chips(card.result, with_untested=True)
    brief = card._replace(chips=chips, number="", number_is="")
    return card_html.as_html(brief, card_html.picture_of(card))


def _warn(visit: Visit, chosen: Sequence[Card], fate: Fate, day: str) -> bool:
    """Returns whether the decision needs a reason."""
    results = [card.result for card in chosen]
    try:
        concerns = decisions.concerns(*visit, results, fate, _read_date(day))
    except UserError as error:
        text.notice(str(error), "warning")
        return False
    text.notices(decision_wording.warnings(concerns, chosen), "warning")
    return bool(concerns.needs_a_reason)
