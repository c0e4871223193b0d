"""The sections of the Admin page."""

from functools import partial

import streamlit as st

from embryo_core.dashboard import pictures, session, text, widgets
from embryo_core.records.roles import Role
from embryo_core.scoring.ranking import PGT_WORDS, SET_APART, TIERS
from embryo_core.server import films
from embryo_core.services import accounts, cohorts, editing, registry
from embryo_core.services.cohorts import Cohort
from embryo_core.storage.workspace import Workspace, local

TRAIL_PAGE = 200


def trail(workspace: Workspace) -> None:
    text.say(
        "Who did what, newest first. It names patients and embryos by number only, and cannot be"
        " changed.",
        muted=True,
    )
    slot, pages = (
        st.container(),
        -(-workspace.trail_length // TRAIL_PAGE),
    )
    entries = workspace.trail(
        TRAIL_PAGE, TRAIL_PAGE * (st.pagination(pages) - 1) if pages > 1 else 0
    )
    with slot:
        widgets.table(
            [entry | {"at": f"{local(entry['at']):%Y-%m-%d %H:%M:%S}"} for entry in entries],
            "audit-trail",
            {"at": "When"},
        )


def tiers(workspace: Workspace) -> None:
    text.say(
        "Genetics outranks any score: every embryo of tier 1 comes before any of tier 2. One that"
        " is set apart is shown, but never ranked. So is one with three pronuclei.",
        muted=True,
    )
    current, choices = registry.policy(workspace).tiers, [1, 2, 3, 4, SET_APART]
    with st.form("tiers"):
        with st.grid(3):
            for result in TIERS:
                words = PGT_WORDS.get(result, result)
                st.selectbox(
                    words[0].upper() + words[1:],
                    choices,
                    choices.index(current[result]),
                    lambda tier: f"Tier {tier}" if tier else "Set apart",
                    key=f"tier-{result}",
                )
        save = session.action(
            lambda: registry.set_tiers(
                workspace, {result: st.session_state[f"tier-{result}"] for result in TIERS}
            ),
            "Saved.",
        )
        st.form_submit_button("Save tiers", type="primary", on_click=save)


def _erase(workspace: Workspace, cohort: Cohort) -> None:
    editing.erase(workspace, cohort.id)
    pictures.forget()
    films.forget()
    st.session_state.pop(session.COHORT, None)


def erase(workspace: Workspace) -> None:
    text.say(
        "Removes a patient's pictures, embeddings, details, decisions and predictions for good."
        " Backups made earlier still hold them.",
        muted=True,
    )
    wanted = st.text_input("Find the patient", type="search", width=340)
    found = {cohort.id: cohort for cohort in cohorts.search(workspace, wanted)} if wanted else {}
    if found:
        cohort = found[
            st.selectbox(
                "One of their cohorts", found, format_func=lambda id_: found[id_].title, width=340
            )
        ]
        own, name = cohorts.of_patient(workspace, cohort), cohort.key.patient_id or cohort.title
        text.notice(
            f"This erases {name}: {sum(c.size for c in own)} embryos in {len(own)} cohorts. It"
            " cannot be undone.",
            "warning",
        )
        sure = st.checkbox("I have checked that this is the right patient", key=f"sure-{cohort.id}")
        st.button(
            "Erase for good",
            disabled=not sure,
            on_click=session.action(partial(_erase, workspace, cohort), "Erased."),
        )


def users(workspace: Workspace) -> None:
    listed = accounts.listed(workspace)
    text.say(
        "There are no accounts, so this dashboard serves this computer only, with no login. Add an"
        " admin first: from then on, everybody logs in." * (not listed),
        muted=True,
    )
    for user in listed:
        with st.container(border=True, horizontal=True, vertical_alignment="center"):
            text.say(f"{user['name']} · {user['role']} · logged in {user['logins']} times now")
            st.button(
                "End logins",
                key=f"end-{user['name']}",
                on_click=session.action(
                    partial(accounts.end_logins, workspace, user["name"]), "Ended."
                ),
            )
            st.button(
                "Remove",
                key=f"remove-{user['name']}",
                disabled=user["name"] == workspace.user.name,
                on_click=session.action(
                    partial(accounts.remove, workspace, user["name"]), "Removed."
                ),
            )
    state = st.session_state
    with (
        st.form("add-user", clear_on_submit=True),
        st.container(horizontal=True, vertical_alignment="bottom"),
    ):
        st.text_input("Name", key="user-name")
        st.selectbox("Role", list(Role) if listed else [Role.ADMIN], key="user-role")
        st.text_input("Password", type="password", key="user-password", autocomplete="new-password")
        st.form_submit_button(
            "Add",
            on_click=session.action(
                lambda: accounts.add(
                    workspace,
                    state["user-name"].strip(),
                    state["user-role"],
                    state["user-password"],
                ),
                "Added.",
            ),
        )
