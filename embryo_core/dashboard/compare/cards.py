"""The ranking: its verdict, a card for each embryo, and what is said once of them all."""

from collections.abc import Sequence

import streamlit as st

from embryo_core.common.parallel import in_parallel
from embryo_core.common.text import sentences
from embryo_core.dashboard import panel, widgets
from embryo_core.dashboard.compare import card_html, deciding
from embryo_core.dashboard.session import Visit
from embryo_core.dashboard.text import tag
from embryo_core.records import unread
from embryo_core.reports import card_wording, caveats, page_wording
from embryo_core.reports.card_wording import Card
from embryo_core.scoring.cumulative import cumulative_chance
from embryo_core.scoring.results import Result
from embryo_core.services.comparing import View

CARDS_A_PAGE = 18
NOTES_IN_VIEW = 4
HOW_TO_SETTLE = "Give what was not understood under “Grade”, or dismiss it under “Details”."


def show(visit: Visit, view: View, cards: Sequence[Card]) -> None:
    results = [card.result for card in cards]
    above_pages, key = st.container(), f"cards-{view.key}"
    with st.container():
        start = widgets.page_start(len(results), CARDS_A_PAGE, key=f"{key}-page")
    shown = cards[start : start + CARDS_A_PAGE]
    brackets, advised = _brackets(results), _advised(results)
    cells = []
    for card, source in zip(shown, in_parallel(card_html.picture_of, shown), strict=True):
        html = card_html.as_html(
            card, source, deciding.buttons(visit, card, card.result is advised)
        )
        cells.append(f'<div class="ec-cell">{brackets.get(card.result, "")}{html}</div>')
    kind = "ec-cards ec-bracketed" if brackets else "ec-cards"
    with above_pages:
        grid = f'<div class="{kind}">{"".join(cells)}</div>'
        panel.show(_verdict(results) + grid + _beneath(results), key)
    if press := panel.pressed(key):
        deciding.begin(view, cards, press)


def _advised(results: Sequence[Result]) -> Result | None:
    """The clear first choice, unless another transfer is still under way."""
    transfers = filter(None, (result.embryo.transfer for result in results))
    if any(not transfer.outcome.is_closed for transfer in transfers):
        return None
    return next((each for each in results if each.is_clearly_first), None)


def _verdict(results: Sequence[Result]) -> str:
    headline = tag(page_wording.headline(results), "ec-verdict")
    return headline + tag(caveats.about_numbers(results), "ec-muted")


def _brackets(results: Sequence[Result]) -> dict[Result, str]:
    """Each card has its own piece of its group's, so that one can run on into the next row."""
    pieces = {}
    for group in card_wording.close_groups(results):
        for result in group:
            pieces[result] = '<div class="ec-bracket"></div>'
        words = tag(card_wording.about_group(group), element="span")
        pieces[group[0]] = f'<div class="ec-bracket ec-opens">{words}</div>'
        pieces[group[-1]] = '<div class="ec-bracket ec-closes"></div>'
    return pieces


def _beneath(results: Sequence[Result]) -> str:
    html = ""
    if chance := cumulative_chance(results):
        figure = tag(caveats.about_cumulative(chance), element="strong")
        assumed = tag(caveats.assumed_by(chance), "ec-muted", "span")
        html += f'<div class="ec-cumulative">{sentences(figure, assumed)}</div>'
    notes = [tag(note, "ec-muted ec-note") for note in caveats.notes(results)]
    if len(notes) > NOTES_IN_VIEW + 1:
        summary = f'<summary class="ec-muted">{len(notes) - NOTES_IN_VIEW} more notes</summary>'
        notes[NOTES_IN_VIEW:] = [f"<details>{summary}{''.join(notes[NOTES_IN_VIEW:])}</details>"]
    if any(unread.KEPT_NAMES & result.embryo.facts.keys() for result in results):
        notes.append(tag(HOW_TO_SETTLE, "ec-muted"))
    return html + "".join(notes)
