"""The closer looks beneath a cohort's ranking."""

from collections.abc import Sequence

import streamlit as st

from embryo_core.dashboard import pictures, text, widgets
from embryo_core.dashboard.cohort_view import card
from embryo_core.dashboard.text import tag
from embryo_core.records.words import CLINICAL, EARLY_MOMENTS, FUSION, SLOT_LABELS, Moment
from embryo_core.reports import wording
from embryo_core.reports.figures import cohort as cohort_charts
from embryo_core.reports.tables import SCORE_SLOTS
from embryo_core.reports.thumbnails import thumbnail
from embryo_core.scoring import explanations
from embryo_core.scoring.analysis import PictureAnalysis
from embryo_core.scoring.chance import chances
from embryo_core.scoring.results import Result
from embryo_core.services import registry, research
from embryo_core.storage.workspace import Workspace

MOST_ROWS = 30


def choose(label: str, results: Sequence[Result], key: str) -> Result:
    names = {result.embryo.id: name for result, name in wording.names_of(results).items()}
    chosen = st.selectbox(label, names, format_func=names.__getitem__, key=key, width=320)
    return next(result for result in results if result.embryo.id == chosen)


def side_by_side(results: Sequence[Result]) -> None:
    by_id, names = (
        {result.embryo.id: result for result in results if result.main},
        wording.names_of(results),
    )
    with st.container(horizontal=True, vertical_alignment="bottom"):
        chosen = st.multiselect(
            "Up to four embryos",
            by_id,
            list(by_id)[:3],
            lambda id_: names[by_id[id_]],
            max_selections=4,
        )
        heat = st.toggle("What the model looked at")
        whole = st.toggle("Whole picture", disabled=heat)
    if heat:
        text.say(
            "Blue parts raise the score and orange parts lower it, found by hiding each in turn. It"
            " is a rough guide.",
            muted=True,
        )
    for column, id_ in zip(st.columns(max(len(chosen), 3)), chosen, strict=False):
        with column:
            _enlarged(by_id[id_], names[by_id[id_]], heat, whole)


def _enlarged(result: Result, name: str, heat: bool, whole: bool) -> None:
    slot, look = st.empty(), result.main
    own = [other for other in result.looks if look and other.picture.moment == look.picture.moment]
    own.sort(
        key=lambda other: (
            other.picture.day or 0,
            other.picture.frame or 0,
            other.picture.plane or 0,
        )
    )
    if look and len(own) > 1:
        labels = [_caption(other, own) for other in own]
        look = own[
            st.select_slider(
                "Focal plane or day",
                range(len(own)),
                own.index(look),
                labels.__getitem__,
                key=f"plane-{result.embryo.id}",
            )
        ]
    source = pictures.uri(look, 640, whole and not heat) if look else None
    if heat and look and result.score and look.picture.moment == result.score.model.head.slot:
        source = (
            _heated(
                look.picture.digest,
                look.circle,
                result.score.model.head.sha256,
                result,
                look,
            )
            or source
        )
    lines = [tag(" · ".join(wording.details(result))), tag(result.why or result.reason, "ec-muted")]
    slot.html(card(result, name, source, lines))


@st.cache_data(max_entries=50, show_spinner="Hiding each part in turn", scope="session")
def _heated(
    digest: str, circle: object, model: str, _result: Result, _look: PictureAnalysis
) -> str | None:
    heat = explanations.heat_map(_result.score, _look) if _result.score else None
    return (
        None
        if heat is None
        else text.data_uri(thumbnail(_look.picture.file, _look.circle, 640, heat=heat))
    )


def _caption(look: PictureAnalysis, among: Sequence[PictureAnalysis]) -> str:
    picture = look.picture
    day = f"day {picture.day}" * bool(
        picture.day and len({other.picture.day for other in among}) > 1
    )
    return (
        ", ".join(filter(None, [day, f"{picture.plane:+}" if picture.plane is not None else ""]))
        or f"picture {among.index(look) + 1}"
    )


def moments(results: Sequence[Result]) -> None:
    shown, names = (
        [moment for moment in Moment if any(moment in r.shown for r in results)],
        wording.names_of(results),
    )

    def cell(result: Result, moment: Moment) -> str:
        look, score = result.shown.get(moment), result.scores.get(moment)
        figure = tag(f"{score.value:.2f}", "ec-name") if score else tag("no score", "ec-muted")
        return pictures.image(pictures.uri(look, 200)) + figure if look else ""

    rows = (
        [tag(names[r], "ec-name") + tag(r.why, "ec-muted"), *(cell(r, m) for m in shown)]
        for r in results[:MOST_ROWS]
    )
    text.table(["", *(SLOT_LABELS[moment] for moment in shown)], rows)
    used = {
        moment: score
        for result in results
        for moment, score in result.scores.items()
        if moment in shown
    }
    text.say(
        "\n".join(wording.about_score(used[moment]) for moment in shown if moment in used),
        muted=True,
    )


def score_slots(results: Sequence[Result]) -> list[str]:
    return [slot for slot in SCORE_SLOTS if any(slot in result.scores for result in results)]


def scatters(workspace: Workspace, results: Sequence[Result]) -> None:
    slots, models = (
        score_slots(results),
        {slot: s.model for r in results for slot, s in r.scores.items()},
    )
    first = Moment.BLASTOCYST if Moment.BLASTOCYST in slots else slots[0]
    others = [slot for slot in slots if slot != first]
    with st.container(horizontal=True):
        x = st.selectbox("Across", slots, slots.index(first), SLOT_LABELS.__getitem__, width=240)
        ys = st.multiselect(
            "Against",
            slots,
            [s for s in others if s in EARLY_MOMENTS] or others[-1:],
            SLOT_LABELS.__getitem__,
        )
    threshold, source = (
        registry.threshold_of(workspace, models[first].card)
        if first == Moment.BLASTOCYST
        else (None, "")
    )
    if threshold:
        helped = (
            "Early scores order those above it."
            if models[first].card.reordering_moments
            else "Early scores do not reorder them: they have not been shown to help."
        )
        text.say(
            f"The line for high-quality blastocysts (HQB) is at {threshold:.2f}, {source}. {helped}"
            " Click an embryo to see it.",
            muted=True,
        )
    clicked, picked = st.container(), []
    with st.grid(2, min_column_width=440):
        for y in (slot for slot in ys if slot != x):
            past = research.past_scores(
                workspace, {slot: models[slot].card.name for slot in (x, y)}
            )
            event = widgets.chart(
                cohort_charts.scatter(results, x, y, past, threshold),
                on_select="rerun",
                selection_mode="points",
            )
            picked += [
                point["customdata"][0]
                for point in event.selection.points
                if point.get("customdata")
            ]
    if chosen := [result for result in results if result.embryo.id in picked]:
        with clicked:
            moments(chosen)
    text.say(
        "\n".join(
            wording.about_score(next(r.scores[s] for r in results if s in r.scores))
            for s in dict.fromkeys([x, *ys])
        ),
        muted=True,
    )


def factors(results: Sequence[Result]) -> None:
    result = choose(
        "Embryo", [r for r in results if {FUSION, CLINICAL} & r.scores.keys()], "factors-of"
    )
    text.say(
        "A chance of live birth depends on the patient as much as on the embryo, so it does not set"
        " the rank.",
        muted=True,
    )
    offered = {chance.score: chance for chance in chances(result)}
    left, right = st.columns(2)
    for slot in (own for own in (FUSION, CLINICAL) if own in result.scores):
        score = result.scores[slot]
        about, chance = score.model.card, offered.get(score)
        figure = (
            f"{score.value:.2f} ({score.spread[0]:.2f}–{score.spread[1]:.2f}, the range of 90% of"
            " its members)"
        )
        with left:
            st.subheader(SLOT_LABELS[slot])
            text.facts(
                {
                    about.score_name: (
                        f"Withheld: {chance.withheld}" if chance and chance.withheld else figure
                    ),
                    "Model": (
                        about.name
                        + ". It may be no better than chance" * score.model.head.may_be_chance
                    ),
                    "Missing factors": chance and ", ".join(chance.missing),
                    "Limits": "\n".join(about.caveats),
                }
            )
    score = result.scores.get(FUSION) or result.scores[CLINICAL]
    if effects := explanations.contributions(result, score):
        with right:
            widgets.chart(cohort_charts.contributions(result, effects, score.model.card.name))
