"""Look stills up by their content."""

from collections import defaultdict
from collections.abc import Iterable

from embryo_core.storage.workspace import IN_LIST, Workspace, as_list


def cohorts_with(workspace: Workspace, digests: Iterable[str]) -> dict[str, set[int]]:
    """For each digest, the cohorts that hold a picture with it."""
    cohorts = defaultdict(set)
    query = (
        "SELECT digest, cycle FROM pictures JOIN embryos e ON e.id = embryo"
        f" WHERE digest {IN_LIST} AND NOT removed AND gone IS NULL"
    )
    for digest, cohort in workspace.db.execute(query, (as_list(digests),)):
        cohorts[digest].add(cohort)
    return cohorts
