"""Put right an embryo or a picture that was stored under the wrong ids."""

from dataclasses import replace

from embryo_core.common.errors import UserError
from embryo_core.records.columns import Facts, of_cycle, of_embryo
from embryo_core.records.embryo import Embryo, Key, Picture
from embryo_core.records.roles import Right, User
from embryo_core.services.access import Action, log, require
from embryo_core.storage import cohorts, datasets, embryos, pictures
from embryo_core.storage.workspace import Workspace


def move_embryo(workspace: Workspace, user: User, embryo: Embryo, typed: Key) -> int:
    """Give the embryo other ids. Returns the cohort that it went to."""
    require(user, Right.IMPORT)
    key = _tidied(typed)
    with workspace.writing():
        cohort = _cohort_for(workspace, embryo, key)
        facts = embryo.facts
        if cohort != embryo.cohort and any(embryo.key.cohort):
            # Age and the like were the other patient's.
            facts = of_embryo(facts)
        facts = facts | _cycle_facts(embryos.of_cohort(workspace, cohort), key)
        embryos.write(workspace, replace(embryo, key=key, cohort=cohort, facts=facts))
        cohorts.delete_empty(workspace)
        log(workspace, user, Action.MOVED, f"embryo {embryo.id} to cohort {cohort}")
    return cohort


def move_picture(
    workspace: Workspace, user: User, embryo: Embryo, picture: Picture, typed: Key
) -> int:
    """Give a still to the embryo with those ids, which is made if need be. Returns its cohort."""
    require(user, Right.IMPORT)
    key = _tidied(typed)
    with workspace.writing():
        cohort = _cohort_for(workspace, embryo, key)
        owner = _owner(embryos.of_cohort(workspace, cohort), key)
        if owner.id == embryo.id:
            raise UserError("The picture already belongs to that embryo.")
        if owner.id is None:
            owner = replace(owner, species=embryo.species, cohort=cohort)
        embryos.write(workspace, replace(embryo))
        embryos.write(workspace, owner)
        pictures.write(workspace, owner, picture)
        datasets.add_beside(workspace, owner, embryo)
        if _is_only_its_picture(embryo):
            embryos.delete(workspace, embryo)
        cohorts.delete_empty(workspace)
        subject = f"picture {picture.id} of embryo {embryo.id} to cohort {cohort}"
        log(workspace, user, Action.MOVED, subject)
    return cohort


def _tidied(typed: Key) -> Key:
    key = Key(*(" ".join(id_.split()) for id_ in typed))
    if not key.embryo_id:
        raise UserError("The embryo needs an id.")
    return key


def _cohort_for(workspace: Workspace, embryo: Embryo, key: Key) -> int:
    if embryo.cohort and key.folded.cohort == embryo.key.folded.cohort:
        return embryo.cohort
    return cohorts.find_or_add(workspace, key)


def _cycle_facts(siblings: list[Embryo], key: Key) -> Facts:
    """What an embryo takes on by joining these. Only a named cycle shares its facts."""
    return of_cycle(siblings[0].facts) if siblings and key.cycle_id else {}


def _owner(siblings: list[Embryo], key: Key) -> Embryo:
    """The one with the key's embryo id, or else a new one."""
    for sibling in siblings:
        if sibling.key.folded.embryo_id == key.folded.embryo_id:
            return sibling
    return Embryo(key, facts=_cycle_facts(siblings, key))


def _is_only_its_picture(embryo: Embryo) -> bool:
    return len(embryo.pictures) == 1 and not embryo.time_lapse and not of_embryo(embryo.facts)
