"""The simulated clinic's workspace, which lies inside the lab's own and shares nothing with it."""

from embryo_core.storage import preferences
from embryo_core.storage.preferences import Preference
from embryo_core.storage.workspace import Workspace

FOLDER = "demo"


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
