"""Take a patient's name and date of birth out of another's history, where a mistake put them."""

from embryo_core.records import ids
from embryo_core.storage import patient_rows
from embryo_core.storage.workspace import IN_LIST, Workspace, as_list

OF_OTHERS = (
    "SELECT c.id, act, field, old, new, patient_id, name, born FROM changes c"
    f" JOIN patients p ON p.id = patient WHERE patient NOT {IN_LIST}"
    " AND field IN ('name', 'born', 'search_key')"
)


def forget(workspace: Workspace, patient: int | None) -> None:
    """Before she is deleted. What the other patient has today is her own, and stays."""
    hers = as_list(patient_rows.with_merged(workspace, patient))
    names, births = _ever(workspace, hers, "name"), _ever(workspace, hers, "born")
    # Many share a birthday, so it is hers only where it came with her name or her merging.
    acts = workspace.column(
        f"SELECT act FROM changes WHERE patient {IN_LIST} OR (patient IS NOT NULL"
        f" AND field = 'name' AND (old {IN_LIST} OR new {IN_LIST}))",
        hers,
        as_list(names),
        as_list(names),
    )
    query = f"{OF_OTHERS} AND act {IN_LIST}"
    for change in workspace.db.execute(query, (hers, as_list(acts))).fetchall():
        strayed = (names | births) - {change["name"], change["born"]}
        instead: dict[str, str | None] = dict.fromkeys(strayed)
        if change["field"] == "search_key":
            other = change["patient_id"]
            instead = {ids.search_key(other, name): ids.search_key(other) for name in strayed}
        old, new = (instead.get(change[side], change[side]) for side in ("old", "new"))
        update = "UPDATE changes SET old = ?, new = ? WHERE id = ?"
        workspace.db.execute(update, (old, new, change["id"]))


def take_back(copy: Workspace, hers: list[int], other: int | None) -> None:
    """In an older copy, in which she is merged into the other by mistake and gave her the name."""
    query = f"SELECT id FROM patients WHERE id {IN_LIST} AND merged_into = ?"
    for patient in copy.column(query, as_list(hers), other):
        given = copy.db.execute(
            "SELECT field, old, new FROM changes WHERE patient = ?"
            " AND field IN ('name', 'born', 'search_key')"
            " AND act IN (SELECT act FROM changes WHERE patient = ? AND field = 'merged_into')",
            (other, patient),
        )
        for field, old, new in given.fetchall():
            update = f"UPDATE patients SET {field} = ? WHERE id = ? AND {field} = ?"
            copy.db.execute(update, (old, other, new))
        forget(copy, patient)


def _ever(workspace: Workspace, hers: str, field: str) -> set[str]:
    changed = f"FROM changes WHERE patient {IN_LIST} AND field = '{field}'"
    query = (
        f"SELECT {field} FROM patients WHERE id {IN_LIST}"
        f" UNION SELECT old {changed} UNION SELECT new {changed}"
    )
    return set(filter(None, workspace.column(query, hers, hers, hers)))
