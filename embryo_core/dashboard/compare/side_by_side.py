"""A few embryos enlarged, with their other focal planes and what the model looked at."""

from collections.abc import Sequence

import streamlit as st

from embryo_core.dashboard import pictures, text
from embryo_core.dashboard.compare import card_html
from embryo_core.records.embryo import Picture
from embryo_core.records.words import Slot
from embryo_core.reports.card_wording import Card
from embryo_core.reports.thumbnails import data_uri, thumbnail
from embryo_core.scoring import explanations
from embryo_core.scoring.analysis import PictureAnalysis
from embryo_core.scoring.results import Result, Score
from embryo_core.services.comparing import View

USUALLY_SHOWN = 3
MOST_SHOWN = 4
PICTURE_SIDE = 640
MOST_HEAT_MAPS_KEPT = 50


def show(view: View, cards: Sequence[Card]) -> None:
    pictured = {card.result.embryo.id: card for card in cards if card.result.main}
    with st.container(horizontal=True, vertical_alignment="bottom"):
        chosen = st.multiselect(
            "Up to four embryos",
            pictured,
            default=list(pictured)[:USUALLY_SHOWN],
            format_func=lambda id_: pictured[id_].name,
            max_selections=MOST_SHOWN,
            key=f"enlarged-{view.key}",
        )
        heat = st.toggle("What the model looked at")
        whole = st.toggle("Whole picture", disabled=heat)
    if heat:
        text.say(
            "Blue parts raise the score and orange parts lower it, found by hiding each in turn. It"
            " is a rough guide.",
            muted=True,
        )
    columns = st.columns(max(len(chosen), USUALLY_SHOWN))
    for column, id_ in zip(columns, chosen, strict=False):
        with column:
            _enlarged(pictured[id_], heat, whole)


def _enlarged(card: Card, heat: bool, whole: bool) -> None:
    result = card.result
    if result.main is None:
        return
    above_slider = st.empty()
    analysis = _choose_plane(result, result.main)
    if heat:
        score = result.scores.get(Slot.of(analysis.picture.moment))
        source = _with_heat(score, analysis) or pictures.uri(analysis, PICTURE_SIDE)
    else:
        source = pictures.uri(analysis, PICTURE_SIDE, whole)
    above_slider.html(card_html.as_html(card, source))


def _choose_plane(result: Result, main: PictureAnalysis) -> PictureAnalysis:
    """The main picture, or whichever other of its moment the user slides to."""
    moment = main.picture.moment
    planes = [analysis for analysis in result.analyses if analysis.picture.moment is moment]
    if len(planes) <= 1:
        return main
    planes.sort(key=lambda analysis: _day_frame_and_plane(analysis.picture))
    labels = _labels([analysis.picture for analysis in planes])
    position = st.select_slider(
        "Focal plane or day",
        range(len(planes)),
        value=planes.index(main),
        format_func=lambda position: labels[position],
        key=f"plane-{result.embryo.id}",
    )
    return planes[position]


def _day_frame_and_plane(picture: Picture) -> tuple[int, int, int]:
    return picture.day or 0, picture.frame or 0, picture.plane or 0


def _labels(planes: Sequence[Picture]) -> list[str]:
    """What tells each picture from the others."""
    several_days = len({picture.day for picture in planes}) > 1
    labels = []
    for number, picture in enumerate(planes, 1):
        parts = []
        if picture.day and several_days:
            parts.append(f"day {picture.day}")
        if picture.plane is not None:
            parts.append(f"{picture.plane:+}")
        labels.append(", ".join(parts) or f"picture {number}")
    return labels


def _with_heat(score: Score | None, analysis: PictureAnalysis) -> str | None:
    """The close-up tinted by what moved the score."""
    if score is None:
        return None
    identity = analysis.picture.content, analysis.circle, score.model.head.sha256
    return _heated(identity, score, analysis)


@st.cache_data(
    max_entries=MOST_HEAT_MAPS_KEPT, show_spinner="Hiding each part in turn", scope="session"
)
def _heated(identity: object, _score: Score, _analysis: PictureAnalysis) -> str | None:
    """Streamlit keeps it by `identity`, and passes over arguments that start with an underscore."""
    heat = explanations.heat_map(_score, _analysis)
    if heat is None:
        return None
    margin = _analysis.preprocessing.crop.margin
    return data_uri(thumbnail(_analysis.picture.file, _analysis.circle, PICTURE_SIDE, heat, margin))
