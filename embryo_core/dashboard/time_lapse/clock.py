"""Set or correct the clock of one time-lapse, or of a cohort's."""

from collections.abc import Sequence

import numpy as np
import streamlit as st

from embryo_core.common.errors import UserError
from embryo_core.common.files import File
from embryo_core.common.text import counted
from embryo_core.dashboard import session, text
from embryo_core.dashboard.session import Visit
from embryo_core.intake.media.clocks import Clock
from embryo_core.intake.sheets.tables import SUFFIXES
from embryo_core.records.embryo import Embryo
from embryo_core.records.time_lapse import LATEST_HOUR, LONGEST_INTERVAL_MINUTES, ClockSource
from embryo_core.reports import clock_wording, wording
from embryo_core.scoring.results import Result
from embryo_core.services import annotating

SHORTEST_INTERVAL_MINUTES = 0.1
# Times tables are often rounded to a tenth of an hour.
EVEN_WITHIN_HOURS = 0.11
BY_INTERVAL, BY_TABLE = "Start and interval", "Times table"
PLACE = "clock"


def warn_of_missing(results: Sequence[Result]) -> None:
    if untimed := _untimed(results):
        text.notice(
            f"There is no clock for {counted(len(untimed), 'time-lapse')} here, so stages that"
            " lie hours from an event cannot be cut. It is set under “Clock”.",
            "warning",
        )


def offer(visit: Visit, shown: Result, results: Sequence[Result]) -> None:
    embryo = shown.embryo
    # With the embryo in every key, nothing that is typed for one is there for the next.
    key = f"clock-{embryo.id}-{st.session_state.get('clocks_set', 0)}"
    popover = st.popover(
        "Clock",
        icon=":material/schedule:",
        type="primary" if _untimed([shown]) else "secondary",
        key=key,
    )
    with popover, st.container(width=520):
        if embryo.time_lapse:
            text.say(f"{wording.name_of(shown)}. {clock_wording.about_clock(embryo.time_lapse)}")
        embryos = _choose_embryos(shown, results, key)
        way = _choose("By", [BY_INTERVAL, BY_TABLE], f"{key}-way")
        _form(visit, embryos, way, f"{key}-{way}")


def _untimed(results: Sequence[Result]) -> list[Embryo]:
    embryos = (result.embryo for result in results)
    return [embryo for embryo in embryos if embryo.time_lapse and not embryo.time_lapse.clock]


def _choose_embryos(shown: Result, results: Sequence[Result], key: str) -> list[Embryo]:
    untimed = _untimed(results)
    choices = {"This embryo": [shown.embryo]}
    if 1 < len(untimed) < len(results):
        choices[f"The {len(untimed)} with no clock"] = untimed
    if len(results) > 1:
        choices[f"All {len(results)} of the cohort"] = [result.embryo for result in results]
    if len(choices) == 1:
        return [shown.embryo]
    return choices[_choose("For", list(choices), f"{key}-for")]


def _choose(label: str, choices: list[str], key: str) -> str:
    return st.radio(label, choices, horizontal=True, key=key, label_visibility="collapsed")


def _form(visit: Visit, embryos: Sequence[Embryo], way: str, key: str) -> None:
    uneven = sum(map(_has_uneven_hours, embryos)) if way == BY_INTERVAL else 0
    agreement = f"{key}-replace-{[embryo.id for embryo in embryos]}"

    def save() -> None:
        typed = st.session_state
        if uneven and not typed[agreement]:
            raise UserError("Nothing was changed. To replace the uneven hours, tick the box.")
        if way == BY_INTERVAL:
            clock = Clock(None, typed[f"{key}-start"], typed[f"{key}-minutes"])
            if clock.start is None or clock.minutes is None:
                raise UserError("Give both the start and the interval.")
        elif table := typed[f"{key}-table"]:
            clock = Clock(File.in_memory(table.name, table.getvalue()))
        else:
            raise UserError("Choose a times table first.")
        annotating.set_clock_of(*visit, embryos, clock)
        typed["clocks_set"] = typed.get("clocks_set", 0) + 1

    with st.form(f"{key}-form", border=False):
        if way == BY_INTERVAL:
            with st.container(horizontal=True, vertical_alignment="bottom"):
                _interval_inputs(key)
        else:
            st.file_uploader("A table of frame and hours", SUFFIXES, key=f"{key}-table")
        if uneven:
            text.notice(
                f"The incubator's own hours are uneven in {counted(uneven, 'time-lapse')}. With an"
                " even interval, some frames will get wrong hours. A times table keeps them right.",
                "warning",
            )
            st.checkbox("Replace the uneven hours", key=agreement)
        session.show_mistake(PLACE)
        with st.container(horizontal=True, vertical_alignment="center"):
            st.form_submit_button(
                "Set the clock", on_click=session.action(save, "The clock is set.", beside=PLACE)
            )
            text.say("Marks stay on their frames, and their hours change.", muted=True)


def _interval_inputs(key: str) -> None:
    st.number_input(
        "First frame, hours from insemination",
        min_value=0.0,
        max_value=float(LATEST_HOUR),
        value=None,
        key=f"{key}-start",
    )
    st.number_input(
        "Minutes between frames",
        min_value=SHORTEST_INTERVAL_MINUTES,
        max_value=float(LONGEST_INTERVAL_MINUTES),
        value=None,
        key=f"{key}-minutes",
    )


def _has_uneven_hours(embryo: Embryo) -> bool:
    """Whether it has hours that no start and interval would give back."""
    recording = embryo.time_lapse
    if recording is None or recording.clock in (None, ClockSource.INTERVAL):
        return False
    timed = [(frame.number, frame.hours) for frame in recording.frames if frame.hours is not None]
    if not timed:
        return False
    numbers, hours = np.array(timed).T
    even = np.interp(numbers, numbers[[0, -1]], hours[[0, -1]])
    return bool(np.abs(hours - even).max() > EVEN_WITHIN_HOURS)
