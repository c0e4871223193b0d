"""Play one time-lapse with its events to confirm, or a cohort's in step."""

from collections.abc import Sequence
from typing import Any

import streamlit as st

from embryo_core.dashboard import assets, session
from embryo_core.dashboard.session import Visit
from embryo_core.records.embryo import Embryo
from embryo_core.records.events import DETECTED_EVENTS, EVENT_KINDS, LAST_FRAME, Event, Source
from embryo_core.records.marks import Mark
from embryo_core.records.roles import Right
from embryo_core.reports import page_wording
from embryo_core.server import films
from embryo_core.services import demo_workspace, time_lapses


def single(visit: Visit, embryo: Embryo) -> None:
    key = f"player-{embryo.id}"

    def save() -> None:
        said = st.session_state[key].said
        frames = [] if said["frame"] is None else [said["frame"]]
        time_lapses.annotate(*visit, embryo, [Mark(said["name"], frames)])

    data = {
        "films": [_film(visit, embryo, films.Size.LARGE)],
        "single": True,
        "editable": visit.user.may(Right.IMPORT),
    }
    assets.component("player")(key=key, data=data, on_said_change=session.action(save))


def in_step(visit: Visit, embryos: Sequence[Embryo]) -> None:
    """All at the same hour, in the order in which they were stored."""
    ordered = sorted(embryos, key=lambda embryo: embryo.id or 0)
    data = {"films": [_film(visit, embryo, films.Size.SMALL) for embryo in ordered]}
    assets.component("player")(key=f"in-step-{ordered[0].cohort}", data=data | {"single": False})


def _film(visit: Visit, embryo: Embryo, size: films.Size) -> dict[str, Any]:
    """What player.js is told of a time-lapse. It fetches the frames itself."""
    frames = embryo.time_lapse.frames if embryo.time_lapse else []
    events = embryo.events
    return {
        "name": f"Embryo {embryo.key.embryo_id}",
        "url": films.address(embryo.id, size, demo_workspace.is_demo(visit.workspace)),
        "hours": {frame.number: frame.hours for frame in frames},
        "events": [
            _event(name, events.get(name, Event(None))) for name in (*DETECTED_EVENTS, LAST_FRAME)
        ],
    }


def _event(name: str, event: Event) -> dict[str, Any]:
    return {
        "name": name,
        "words": EVENT_KINDS[name].words,
        "state": page_wording.event_state(event),
        "frame": event.frame,
        "beginsStage": name != LAST_FRAME,
        "detected": event.source is Source.DETECTED,
        "doubtful": event.is_doubtful,
        "confirmed": event.source is Source.CONFIRMED,
    }
