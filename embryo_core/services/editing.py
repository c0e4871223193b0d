"""Corrections to stored embryos. Each fails if the embryo has changed since the user saw it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from embryo_core.common.errors import UserError
from embryo_core.intake.sheets.cells import read_cell
from embryo_core.records.columns import Facts, label, of_cycle, updated
from embryo_core.records.embryo import Embryo, Key, Picture
from embryo_core.records.roles import Right
from embryo_core.storage import originals, rows
from embryo_core.storage.workspace import Workspace


def edit_facts(workspace: Workspace, embryo: Embryo, typed: Mapping[str, str]) -> None:
    """Read what was typed as a sheet's cells are read. An empty one clears its fact."""
    workspace.require(Right.EDIT)
    facts: Facts = {}
    for name, text in typed.items():
        try:
            facts |= read_cell(name, text)
        except ValueError as error:
            raise UserError(f'{label(name)}: "{text}" {error}. Nothing was saved.') from error
    facts = updated({name: v for name, v in embryo.facts.items() if name not in typed}, facts)
    changed = sorted(
        name for name in {*facts, *embryo.facts} if facts.get(name) != embryo.facts.get(name)
    )
    if not changed:
        return
    with workspace.writing():
        rows.write(workspace, replace(embryo, facts=facts))
        if embryo.key.cycle_id and of_cycle(facts) != of_cycle(embryo.facts):
            for sibling in rows.load(
                workspace, "e.cycle = ? AND e.id != ?", embryo.cohort, embryo.id
            ):
                rows.write(workspace, replace(sibling, facts=_in_cycle(sibling.facts, facts)))
        workspace.log("edited", f"embryo {embryo.id}: {', '.join(changed)}")


def _in_cycle(facts: Facts, sibling: Facts) -> Facts:
    return {name: v for name, v in facts.items() if name not in of_cycle(facts)} | of_cycle(sibling)


def change_picture(workspace: Workspace, embryo: Embryo, picture: Picture) -> None:
    """Save a picture's moment, day or outline."""
    workspace.require(Right.IMPORT)
    with workspace.writing():
        rows.write(workspace, replace(embryo))
        rows.write_picture(workspace, embryo, picture)
        workspace.log("edited", f"picture {picture.id} of embryo {embryo.id}")


def set_outline(
    workspace: Workspace, embryo: Embryo, picture: Picture, circle: Sequence[float] | None
) -> None:
    """Centre and radius in fractions of the picture's width. With None, it is found again."""
    if circle and not (0 <= circle[0] <= 1 and 0 <= circle[1] <= 8 and 0.01 <= circle[2] <= 1):
        raise UserError("The outline must lie in the picture.")
    change_picture(
        workspace,
        embryo,
        replace(picture, circle=(circle[0], circle[1], circle[2]) if circle else None),
    )


def move(workspace: Workspace, embryo: Embryo, key: Key, picture: Picture | None = None) -> int:
    """Give the embryo other ids, or give one of its pictures to the embryo with those ids.

    Returns the cohort that it went to.
    """
    workspace.require(Right.IMPORT)
    key = Key(*(" ".join(id_.split()) for id_ in key))
    if not key.embryo_id:
        raise UserError("The embryo needs an id.")
    with workspace.writing() as db:
        stays = key.folded.cohort == embryo.key.folded.cohort
        cohort = embryo.cohort if stays else rows.cohort_for(workspace, key)
        siblings = rows.load(workspace, "e.cycle = ?", cohort)
        # Age and the like were the other patient's.
        shared = siblings[0].facts if siblings and key.cycle_id else {}
        if picture is None:
            facts = (
                embryo.facts if stays or not any(embryo.key.cohort) else _in_cycle(embryo.facts, {})
            )
            rows.write(
                workspace, replace(embryo, key=key, cohort=cohort, facts=facts | of_cycle(shared))
            )
        else:
            rows.write(workspace, replace(embryo))
            new = Embryo(key, facts=of_cycle(shared), species=embryo.species, cohort=cohort)
            owner = next(
                (e for e in siblings if e.key.folded.embryo_id == key.folded.embryo_id), new
            )
            if owner.id == embryo.id:
                raise UserError("The picture already belongs to that embryo.")
            rows.write(workspace, owner)
            rows.write_picture(workspace, owner, picture)
            db.execute(
                "INSERT OR IGNORE INTO dataset_embryos SELECT dataset, ?, NULL FROM dataset_embryos"
                " WHERE embryo = ?",
                (owner.id, embryo.id),
            )
            if (
                len(embryo.pictures) == 1
                and not embryo.time_lapse
                and embryo.facts == of_cycle(embryo.facts)
            ):
                db.execute("DELETE FROM embryos WHERE id = ?", (embryo.id,))
        rows.drop_empty_cohorts(workspace)
        workspace.log(
            "moved",
            f"{f'picture {picture.id} of ' if picture else ''}embryo {embryo.id} to cohort"
            f" {cohort}",
        )
    return cohort or 0


def erase(workspace: Workspace, cohort: int) -> None:
    """Remove the cohort's patient, with all of their cycles, for good."""
    workspace.require(Right.ADMINISTER)
    with workspace.lock("originals"):
        with workspace.writing() as db:
            found = workspace.column("SELECT patient FROM cycles WHERE id = ?", cohort)
            if not found:
                raise UserError("That cohort is no longer here.")
            db.execute("DELETE FROM patients WHERE id = ?", found)
            db.execute("DELETE FROM cycles WHERE id = ?", (cohort,))
            workspace.log("erased", f"patient {found[0]}" if found[0] else f"cohort {cohort}")
        originals.sweep(workspace)
    # Deleted rows are overwritten, but their old pages stay in the write-ahead log until this.
    workspace.db.execute("PRAGMA wal_checkpoint(TRUNCATE)")
