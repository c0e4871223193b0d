"""Judge a model for the command and the API: out of fold, or anew on a dataset."""

from collections.abc import Iterator
from contextlib import contextmanager

import pandas as pd

from embryo_core.common.progress import Progress, unwatched
from embryo_core.evaluation.predictions import Prediction
from embryo_core.models.bundle import Bundle
from embryo_core.records.roles import User
from embryo_core.services import evaluations
from embryo_core.services.evaluations import Judged, OtherOutcome
from embryo_core.storage.workspace import Workspace


@contextmanager
def judging(
    workspace: Workspace,
    user: User,
    bundle: Bundle,
    dataset: str | None,
    outcome: OtherOutcome | None = None,
    progress: Progress = unwatched,
) -> Iterator[Judged]:
    """A new evaluation is kept only if the block ends well, so a mistaken option stores nothing."""
    if not dataset:
        own = evaluations.out_of_fold(workspace, user, bundle)
        yield evaluations.judged(workspace, user, bundle, own)
        return
    # Loaded only now, since scikit-learn and the scorer are slow to load.
    from embryo_core.services import evaluating

    tried = evaluating.try_on(workspace, user, bundle, dataset, outcome, progress)
    made = pd.DataFrame(tried.predictions, columns=Prediction._fields).astype({"slot": str})
    table = evaluations.by_embryo(workspace, made, tried.evaluation.target)
    yield Judged(bundle.card, tried.evaluation, table)
    evaluating.keep(workspace, tried)
