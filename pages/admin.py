from embryo_core.dashboard import session, text, widgets
from embryo_core.dashboard.admin import (
    backups,
    erasing,
    letterhead,
    tiers,
    trail,
    users,
    watched_folder,
)
from embryo_core.services import demo_workspace

visit = session.visit()
text.title("Admin")
tabs = {
    "Audit trail": trail.show,
    "Genetic tiers": tiers.show,
    "Letterhead": letterhead.show,
    "Erase a patient": erasing.show,
}
if not demo_workspace.is_demo(visit.workspace):
    tabs["Watched folder"] = watched_folder.show
    tabs["Backups"] = backups.show
    tabs["Accounts"] = users.show
for name in widgets.tabs(list(tabs), "admin-tab"):
    tabs[name](visit)
