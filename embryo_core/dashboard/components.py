"""The two widgets that need the browser's own speed: the player, and the outline of an embryo."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import streamlit as st
from streamlit.components.v2 import component

from embryo_core.dashboard import pictures, session
from embryo_core.records.embryo import Embryo
from embryo_core.records.roles import Right
from embryo_core.records.time_lapse import EVENTS, LAST_FRAME, Event, Source
from embryo_core.scoring.analysis import PictureAnalysis
from embryo_core.server.login import asset
from embryo_core.services import editing, time_lapses
from embryo_core.storage.workspace import Workspace

EVENT_WORDS = {
    "tPNf": "Pronuclei faded",
    "t2": "Two cells",
    "t4": "Four cells",
    "t9": "Nine or more cells",
    "tSB": "Cavity begins",
    "tB": "Full blastocyst",
    LAST_FRAME: "Frame to score",
}


@cache
def _component(name: str) -> Callable[..., Any]:
    return component(
        f"embryo_{name}",
        html='<div class="root"></div>',
        css=asset("components.css"),
        js=asset(f"{name}.js"),
    )


def outline_editor(
    workspace: Workspace, embryo: Embryo, look: PictureAnalysis, caption: str = ""
) -> None:
    key, circle = (
        f"outline-{embryo.id}-{look.picture.moment}-{look.picture.digest}",
        look.inspection and look.inspection.circle,
    )

    def save() -> None:
        moved = st.session_state[key].moved
        editing.set_outline(workspace, embryo, look.picture, moved["circle"])

    data = {
        "picture": pictures.uri(look, 480, whole=True),
        "circle": circle and [circle.x, circle.y, circle.radius],
        "editable": workspace.user.may(Right.IMPORT),
        "caption": caption or "Click the embryo's centre to move the crop.",
    }
    _component("outline")(key=key, data=data, on_moved_change=session.action(save))


def _film(workspace: Workspace, embryo: Embryo, size: str) -> dict[str, Any]:
    recording = embryo.time_lapse
    events = recording.settled_events(embryo.facts) if recording else {}
    return {
        "name": f"Embryo {embryo.key.embryo_id}",
        "url": f"/film/{embryo.id}?size={size}" + "&demo=1" * workspace.is_demo,
        "hours": {frame.number: frame.hours for frame in recording.frames} if recording else {},
        "events": [_event(name, events.get(name, Event(None))) for name in (*EVENTS, LAST_FRAME)],
    }


def _event(name: str, event: Event) -> dict[str, Any]:
    state = {Source.CONFIRMED: "✓ confirmed", Source.SHEET: "from the sheet"}.get(event.source, "")
    state = state or (
        f"{'? doubtful' if event.is_doubtful else 'detected'}, {event.confidence:.0%}"
        if event.frame is not None
        else ""
    )
    return {
        "name": name,
        "words": EVENT_WORDS[name],
        "frame": event.frame,
        "state": state,
        "doubtful": event.is_doubtful,
        "confirmed": event.source == Source.CONFIRMED,
    }


def player(workspace: Workspace, embryo: Embryo) -> None:
    key = f"player-{embryo.id}"

    def save() -> None:
        said = st.session_state[key].said
        time_lapses.confirm(workspace, embryo, {said["name"]: said["frame"]})

    data = {
        "films": [_film(workspace, embryo, "large")],
        "single": True,
        "editable": workspace.user.may(Right.IMPORT),
    }
    _component("player")(key=key, data=data, on_said_change=session.action(save))


def in_step(workspace: Workspace, embryos: Sequence[Embryo]) -> None:
    films = [_film(workspace, embryo, "small") for embryo in embryos]
    _component("player")(key=f"in-step-{embryos[0].cohort}", data={"films": films, "single": False})
