from embryo_core.dashboard import admin_view, session, text, widgets

workspace = session.workspace()
text.title("Admin")
sections = {
    "Audit trail": admin_view.trail,
    "Genetic tiers": admin_view.tiers,
    "Erase a patient": admin_view.erase,
    **({} if workspace.is_demo else {"Accounts": admin_view.users}),
}
for name in widgets.tabs(list(sections), "admin-tab"):
    sections[name](workspace)
