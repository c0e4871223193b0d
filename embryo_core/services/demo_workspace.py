"""The simulated clinic's workspace, which lies inside the lab's own and shares nothing with it."""

from embryo_core.storage import preferences
from embryo_core.storage.preferences import Preference
from embryo_core.storage.workspace import Workspace

FOLDER = "demo"
FIRST_PATIENT = "SIM-A"
"""Whose cohort is there from the start, and is shown first."""
FROM_THE_DEMO = "Saved from the simulated clinic of Embryo Core."
"""For a file of which not all may be made up, such as a starter model."""


def open_demo(real: Workspace) -> Workspace:
    demo = Workspace(real.path / FOLDER)
    if not is_demo(demo):
        preferences.put(demo, Preference.SIMULATED, True)
    return demo


def is_demo(workspace: Workspace) -> bool:
    return bool(preferences.get(workspace, Preference.SIMULATED))


def is_built(demo: Workspace) -> bool:
    return bool(preferences.get(demo, Preference.DEMO_BUILT))


def mark_built(demo: Workspace) -> None:
    preferences.put(demo, Preference.DEMO_BUILT, True)


def steps_done(demo: Workspace) -> list[str]:
    """The titles of those steps of its building that are never to be taken again."""
    return list(preferences.get(demo, Preference.DEMO_STEPS, []))


def mark_step_done(demo: Workspace, title: str) -> None:
    with demo.writing():
        preferences.put(demo, Preference.DEMO_STEPS, [*steps_done(demo), title])
