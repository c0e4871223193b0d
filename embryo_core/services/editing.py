"""Corrections to a stored embryo. Each fails if the embryo has changed since the user saw it."""

from collections.abc import Mapping
from dataclasses import replace

from embryo_core.common.errors import UserError
from embryo_core.intake.sheets.cells import read_cell
from embryo_core.records.columns import Facts, label, of_cycle, of_embryo, updated
from embryo_core.records.embryo import Embryo, Picture
from embryo_core.records.outline import Outline
from embryo_core.records.roles import Right, User
from embryo_core.records.words import Moment
from embryo_core.services.access import Action, log, require
from embryo_core.storage import embryos, pictures
from embryo_core.storage.workspace import Workspace

# In widths of the picture.
TALLEST_PICTURE = 8
SMALLEST_RADIUS = 0.01


def edit_facts(workspace: Workspace, user: User, embryo: Embryo, typed: Mapping[str, str]) -> None:
    """Read what was typed as a sheet's cells are read. An empty one clears its fact."""
    require(user, Right.EDIT)
    untouched = {name: value for name, value in embryo.facts.items() if name not in typed}
    facts = updated(untouched, _read_typed(typed))
    changed = sorted(
        name for name in facts | embryo.facts if facts.get(name) != embryo.facts.get(name)
    )
    if not changed:
        return
    with workspace.writing():
        embryos.write(workspace, replace(embryo, facts=facts))
        if embryo.key.cycle_id and of_cycle(facts) != of_cycle(embryo.facts):
            _give_to_siblings(workspace, embryo, of_cycle(facts))
        log(workspace, user, Action.EDITED, f"embryo {embryo.id}: {', '.join(changed)}")


def set_moment(
    workspace: Workspace,
    user: User,
    embryo: Embryo,
    picture: Picture,
    moment: Moment,
    day: int | None,
) -> None:
    """Say when a still was taken."""
    _save_picture(workspace, user, embryo, replace(picture, moment=moment, day=day, stated=True))


def set_outline(
    workspace: Workspace, user: User, embryo: Embryo, picture: Picture, outline: Outline | None
) -> None:
    """Say where the embryo is in a still or a frame. With None, it is found again."""
    if outline and not _lies_in_picture(outline):
        raise UserError("The outline must lie in the picture.")
    _save_picture(workspace, user, embryo, replace(picture, outline=outline))


def _read_typed(typed: Mapping[str, str]) -> Facts:
    facts: Facts = {}
    for name, text in typed.items():
        try:
            facts |= read_cell(name, text)
        except ValueError as error:
            raise UserError(f'{label(name)}: "{text}" {error}. Nothing was saved.') from error
    return facts


def _give_to_siblings(workspace: Workspace, embryo: Embryo, cycle_facts: Facts) -> None:
    for sibling in embryos.of_cohort(workspace, embryo.cohort, time_lapses=False):
        if sibling.id != embryo.id:
            embryos.write(workspace, replace(sibling, facts=of_embryo(sibling.facts) | cycle_facts))


def _lies_in_picture(outline: Outline) -> bool:
    is_inside = 0 <= outline.x <= 1 and 0 <= outline.y <= TALLEST_PICTURE
    return is_inside and SMALLEST_RADIUS <= outline.radius <= 1


def _save_picture(workspace: Workspace, user: User, embryo: Embryo, picture: Picture) -> None:
    require(user, Right.IMPORT)
    with workspace.writing():
        embryos.write(workspace, replace(embryo))
        pictures.write(workspace, embryo, picture)
        log(workspace, user, Action.EDITED, f"picture {picture.id} of embryo {embryo.id}")
