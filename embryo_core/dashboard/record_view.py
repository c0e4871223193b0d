"""Record a decision, and correct what is stored of an embryo."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import streamlit as st

from embryo_core.dashboard import components, session, text, widgets
from embryo_core.dashboard.compare_view import choose
from embryo_core.records.columns import COLUMNS
from embryo_core.records.embryo import Embryo, Key
from embryo_core.records.roles import Right
from embryo_core.records.words import SLOT_LABELS, Fate, Moment, Species
from embryo_core.reports import wording
from embryo_core.scoring.analysis import PictureAnalysis
from embryo_core.scoring.results import Result
from embryo_core.services import cohorts, decisions, editing
from embryo_core.storage.workspace import Workspace

OUTCOME = ("fate", "transfer_date", "transfer_type", "embryos_transferred")
FIELDS = {
    Species.HUMAN: {
        "Embryo": (
            "day",
            "expansion",
            "icm",
            "te",
            "diameter_um",
            "pronuclei",
            "day3_cells",
            "day3_grade",
            "pgt",
            "pgt_m",
            "quality",
        ),
        "Patient": ("age", "egg_source", "amh_ng_ml", "bmi", "previous_transfers"),
        "Transfer and outcome": (*OUTCOME, "babies_born", "twins", "live_birth"),
    },
    Species.BOVINE: {
        "Embryo": ("day", "iets", "diameter_um"),
        "Transfer and outcome": (*OUTCOME, "live_birth"),
    },
}
VERBS = {Fate.TRANSFERRED: "Transfer", Fate.FROZEN: "Freeze", Fate.DISCARDED: "Discard"}


def decision_form(workspace: Workspace, results: Sequence[Result]) -> None:
    names = wording.names_of(results)
    open_ = {
        r.embryo.id: r
        for r in results
        if r.embryo.facts.get("fate") not in (Fate.TRANSFERRED, Fate.DISCARDED)
    }
    if not (open_ and workspace.user.may(Right.DECIDE)):
        return
    key = f"decide-{sum(result.embryo.version for result in results)}"

    def record(fate: Fate) -> None:
        chosen = [open_[id_] for id_ in st.session_state[f"{key}-embryos"]]
        decisions.decide(workspace, results, chosen, fate, st.session_state[f"{key}-note"])

    with (
        st.form(key, enter_to_submit=False),
        st.container(horizontal=True, vertical_alignment="bottom"),
    ):
        st.multiselect(
            "Record a decision on",
            open_,
            format_func=lambda id_: names[open_[id_]] + " (set apart)" * bool(open_[id_].set_apart),
            key=f"{key}-embryos",
            placeholder="Choose embryos",
        )
        st.text_input("Note", key=f"{key}-note", max_chars=1000)
        for fate, verb in VERBS.items():
            done = f"Recorded as {fate}, with the scores as they were shown."
            st.form_submit_button(
                verb,
                type="primary" if fate == Fate.TRANSFERRED else "secondary",
                on_click=session.action(partial(record, fate), done),
            )


def history(workspace: Workspace, results: Sequence[Result]) -> None:
    made = decisions.history(workspace, [result.embryo for result in results])
    text.say("No decision has been recorded." * (not made), muted=True)
    for number, decision in enumerate(made):
        text.say(
            f"{decision.at:%d %b %Y, %H:%M}. Embryo {decision.embryo.key.embryo_id}"
            f" {decision.fate}, by {decision.user}. {decision.note}"
        )
        with st.expander("The scores as they were shown", expanded=number == 0):
            columns = (
                "embryo_id",
                "rank",
                "score",
                "model",
                "grade",
                "too_close_to",
                "chance_of_live_birth",
                "reason",
            )
            widgets.table(
                [{name: row[name] for name in columns} for row in decision.shown],
                f"decision-{number + 1}",
                {"embryo_id": "Embryo"},
            )


def details(workspace: Workspace, results: Sequence[Result]) -> None:
    result = choose("Embryo", results, "details-of")
    embryo = result.embryo
    key, names = (
        f"facts-{embryo.id}-{embryo.version}",
        [name for own in FIELDS[result.species].values() for name in own],
    )
    with st.form(key):
        for group, own in FIELDS[result.species].items():
            st.caption(
                group + ", for the whole cycle" * (group == "Patient" and bool(embryo.key.cycle_id))
            )
            with st.grid(5, min_column_width=150):
                for name in own:
                    _field(name, embryo, f"{key}-{name}")
        save = session.action(
            lambda: editing.edit_facts(
                workspace, embryo, {n: st.session_state[f"{key}-{n}"] or "" for n in names}
            ),
            "Saved.",
        )
        st.form_submit_button("Save details", type="primary", on_click=save)
    text.facts({name: str(value) for name, value in embryo.facts.items() if name not in names})


def _field(name: str, embryo: Embryo, key: str) -> None:
    column, value = COLUMNS[name], str(embryo.facts.get(name, ""))
    if column.choices:
        index = column.choices.index(value) if value in column.choices else None
        st.selectbox(
            column.label,
            column.choices,
            index,
            lambda choice: choice.replace("_", " "),
            key=key,
            placeholder="",
        )
    else:
        st.text_input(
            column.label,
            value,
            key=key,
            placeholder="2024-12-31" if column.kind == "date" else None,
        )


def corrections(workspace: Workspace, results: Sequence[Result]) -> None:
    result = choose("Embryo", results, "correct")
    embryo, look = result.embryo, result.main
    left, right = st.columns([2, 3], gap="large")
    if len(result.looks) > 1:
        index = right.selectbox(
            "Picture",
            range(len(result.looks)),
            format_func=lambda i: result.looks[i].picture.file.name,
        )
        look = result.looks[index]
    if look:
        with left:
            components.outline_editor(workspace, embryo, look)
        if not look.picture.from_time_lapse:
            with right:
                _moment_form(workspace, embryo, look)
    with right:
        _move_form(workspace, embryo, look)


def _moment_form(workspace: Workspace, embryo: Embryo, look: PictureAnalysis) -> None:
    picture, key = look.picture, f"moment-{look.picture.id}-{embryo.version}"

    def save() -> None:
        moment, day = Moment(st.session_state[f"{key}-moment"]), st.session_state[f"{key}-day"]
        editing.change_picture(
            workspace, embryo, replace(picture, moment=moment, day=day, stated=True)
        )

    with st.form(key), st.container(horizontal=True, vertical_alignment="bottom"):
        st.selectbox(
            "This picture's moment",
            list(Moment),
            list(Moment).index(picture.moment),
            SLOT_LABELS.__getitem__,
            key=f"{key}-moment",
        )
        st.number_input("Its day", 1, 9, picture.day, key=f"{key}-day")
        st.form_submit_button("Save", on_click=session.action(save, "Saved."))


def _move_form(workspace: Workspace, embryo: Embryo, look: PictureAnalysis | None) -> None:
    key = f"move-{embryo.id}-{embryo.version}"

    def move(only_picture: bool) -> None:
        to = Key(*(st.session_state[f"{key}-{name}"] for name in Key._fields))
        cohort = editing.move(
            workspace, embryo, to, look.picture if look and only_picture else None
        )
        if not cohorts.exists(workspace, embryo.cohort or 0):
            st.query_params[session.COHORT] = str(cohort)

    with st.form(key):
        st.caption("Under the wrong patient, cycle or embryo? Give the right ids.")
        with st.container(horizontal=True):
            for name, value in embryo.key._asdict().items():
                st.text_input(COLUMNS[name].label, value, key=f"{key}-{name}")
        with st.container(horizontal=True):
            st.form_submit_button(
                "Move the embryo", on_click=session.action(lambda: move(False), "Moved.")
            )
            if look and not look.picture.from_time_lapse:
                st.form_submit_button(
                    "Move only this picture", on_click=session.action(lambda: move(True), "Moved.")
                )
