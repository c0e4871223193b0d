"""The ranking: its verdict, and a card for each embryo."""

from collections.abc import Sequence

import streamlit as st

from embryo_core.common.parallel import in_parallel
from embryo_core.common.text import sentences
from embryo_core.dashboard import pictures, widgets
from embryo_core.dashboard.text import tag
from embryo_core.reports import chance_wording, page_wording, unscored_wording, wording
from embryo_core.scoring.results import Result

CARDS_A_PAGE = 18
PICTURE_SIDE = 300


def show(results: Sequence[Result]) -> None:
    verdict = tag(wording.verdict(results), "ec-verdict")
    about = sentences(page_wording.about_ranking(results), page_wording.about_stages(results))
    passed_over = unscored_wording.why_passed_over(results)
    st.html(verdict + tag(about, "ec-muted") + tag(passed_over, "ec-muted"))
    above_pages = st.empty()
    start = widgets.page_start(len(results), CARDS_A_PAGE)
    shown = results[start : start + CARDS_A_PAGE]
    names = wording.names_of(results)
    cards = [
        card(result, names[result], source, _lines(result, results), _kind(result))
        for result, source in zip(shown, in_parallel(_picture, shown), strict=True)
    ]
    above_pages.html(f'<div class="ec-cards">{"".join(cards)}</div>')


def card(
    result: Result, name: str, source: str | None, lines: Sequence[str], kind: str = ""
) -> str:
    """The HTML of one card. `source` is its picture's, and `lines` are HTML, made with `tag`."""
    score = tag(f"{result.score.value:.2f}", "ec-score") if result.score else ""
    return (
        f'<article class="ec-card {kind}">{pictures.image(source, "ec-picture")}'
        f'{tag(result.rank, "ec-rank")}<div class="ec-body">'
        f'<div class="ec-line">{tag(name, "ec-name")}{score}</div>{"".join(lines)}</div></article>'
    )


def details_line(result: Result) -> str:
    return tag(" · ".join(wording.details(result)))


def _picture(result: Result) -> str | None:
    return pictures.uri(result.main, PICTURE_SIDE) if result.main else None


def _kind(result: Result) -> str:
    if result.rank is None:
        return "ec-out"
    is_clearly_first = result.rank == 1 and not result.too_close_to
    return "ec-first" if is_clearly_first else ""


def _lines(result: Result, results: Sequence[Result]) -> list[str]:
    return [
        _spread_bar(result),
        details_line(result),
        tag(page_wording.model_suggestion(result), "ec-muted"),
        *(tag(caution, "ec-tag") for caution in page_wording.cautions(result)),
        tag(wording.disagreement(result, results), "ec-muted"),
        tag(wording.why_placed(result), "ec-muted"),
        tag(chance_wording.chance_line(result), "ec-chance ec-muted"),
    ]


def _spread_bar(result: Result) -> str:
    score = result.score
    if score is None:
        return ""
    low, high = score.spread
    bar = (
        f'<div class="ec-bar"><span style="left:{low:.1%};width:{high - low:.1%}"></span>'
        f'<b style="left:{score.value:.1%}"></b></div>'
    )
    return bar + tag(page_wording.uncertainty(result, score), "ec-muted")
