"""Play a cohort's time-lapses: one at a time to annotate them, or all in step."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import streamlit as st

from embryo_core.dashboard import assets
from embryo_core.dashboard.session import Visit
from embryo_core.records.events import EVENT_KINDS
from embryo_core.records.roles import Right
from embryo_core.reports import clock_wording, wording
from embryo_core.scoring.results import Result
from embryo_core.server import films, marking
from embryo_core.services import demo_workspace

SHARED_SCRIPTS = ("player/elements", "player/frames", "player/transport", "player/keys")
ANNOTATING_SCRIPTS = (
    "player/viewer",
    "player/annotations",
    "player/event_list",
    "player/number_form",
)
# Streamlit fades what it has not yet drawn again, but the film is in use while scores follow.
NEVER_FADED = '<style>[class*="st-key-player-"] { opacity: 1 !important; }</style>'


def annotate(visit: Visit, results: Sequence[Result]) -> Result:
    """Returns the one on show. The player changes embryo and saves marks by itself."""
    key = f"player-{results[0].embryo.cohort}"
    # The widget's own state goes whenever it is not drawn, as while a job finds events anew.
    kept = f"shown-in-{key}"

    def note_shown() -> None:
        st.session_state[kept] = st.session_state[key].shown["id"]

    by_id = {result.embryo.id: result for result in results}
    shown = by_id.get(st.session_state.get(kept), results[0])
    st.session_state[kept] = shown.embryo.id
    data = _data(visit, results) | {
        "cohort": f"{results[0].embryo.cohort} {demo_workspace.is_demo(visit.workspace)}",
        "shown": shown.embryo.id,
        "isEditable": visit.user.may(Right.IMPORT),
    }
    player = assets.component("player", *SHARED_SCRIPTS, *ANNOTATING_SCRIPTS)
    player(key=key, data=data, on_shown_change=note_shown)
    st.html(NEVER_FADED)
    return shown


def in_step(visit: Visit, results: Sequence[Result]) -> None:
    """All at the same hour, in the order in which they were stored."""
    ordered = sorted(results, key=lambda result: result.embryo.id or 0)
    key = f"in-step-{ordered[0].embryo.cohort}"
    assets.component("in_step", *SHARED_SCRIPTS)(key=key, data=_data(visit, ordered))


def _data(visit: Visit, results: Sequence[Result]) -> dict[str, Any]:
    """What the scripts are told. They fetch the frames themselves."""
    in_demo = demo_workspace.is_demo(visit.workspace)
    embryos = [
        {
            "id": result.embryo.id,
            "name": wording.name_of(result),
            "annotations": marking.annotations_of(result.embryo),
            "film": {
                "url": films.address(result.embryo.id, recording, in_demo),
                "numbers": [frame.number for frame in recording.frames],
                "hours": [frame.hours for frame in recording.frames],
                "planes": recording.planes,
                "clock": clock_wording.about_clock(recording),
            },
        }
        for result in results
        if (recording := result.embryo.time_lapse)
    ]
    return {"kinds": [asdict(kind) for kind in EVENT_KINDS.values()], "embryos": embryos}
