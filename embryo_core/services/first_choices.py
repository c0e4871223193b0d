"""How often other models would put another embryo first."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from embryo_core.common.progress import Progress
from embryo_core.models.active import ActiveModels
from embryo_core.records.embryo import Embryo
from embryo_core.records.roles import Right, User
from embryo_core.services import ranking
from embryo_core.storage import embryos as stored_embryos
from embryo_core.storage.workspace import Workspace

# Enough for a share to within about 7 points. Siblings' pictures may never have been read.
MOST_COHORTS = 200


class FirstChoices(NamedTuple):
    cohorts: int
    """Those in which there is a choice today."""
    changed: int


def first_choices(
    workspace: Workspace,
    user: User,
    before: ActiveModels,
    after: ActiveModels,
    among: Sequence[Embryo],
    progress: Progress,
) -> FirstChoices:
    """In the latest cohorts of these embryos, each ranked whole, as before anything was decided."""
    # An upload with no ids may be a whole archive, from which nobody chooses.
    cohorts = {embryo.cohort for embryo in among if any(embryo.key.cohort)}
    whole = list(map(_undecided, stored_embryos.with_siblings(workspace, cohorts, MOST_COHORTS)))

    def at_rank(models: ActiveModels) -> dict[tuple[int | None, int | None], int | None]:
        results = ranking.rank(workspace, user, models, whole, progress, right=Right.RESEARCH)
        return {(each.embryo.cohort, each.rank): each.embryo.id for each in results}

    now, then = at_rank(before), at_rank(after)
    with_choice = [cohort for cohort in cohorts if (cohort, 2) in now]
    changed = sum(now[cohort, 1] != then.get((cohort, 1)) for cohort in with_choice)
    return FirstChoices(len(with_choice), changed)


def _undecided(embryo: Embryo) -> Embryo:
    facts = {name: fact for name, fact in embryo.facts.items() if name != "fate"}
    return replace(embryo, facts=facts, transfer=None)
