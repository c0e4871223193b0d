"""Gather all that a model's report is written from. None of it names a patient."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, cast

from embryo_core.common.errors import UserError
from embryo_core.models.bundle import Bundle
from embryo_core.models.figures import ScoreFigures
from embryo_core.records.columns import COLUMNS, Facts
from embryo_core.records.factors import FACTOR_NAMES
from embryo_core.records.more_factors import number_or_word
from embryo_core.records.roles import User
from embryo_core.services import demo_workspace, evaluations
from embryo_core.services.access import Action, log
from embryo_core.services.evaluations import Evaluation
from embryo_core.storage import embryos
from embryo_core.storage.workspace import Workspace

if TYPE_CHECKING:
    import pandas as pd

DESCRIBED = (*FACTOR_NAMES, "expansion", "iets", "pgt", "egg_source", "transfer_type")
RECORDED = "recorded"


@dataclass(frozen=True)
class Findings:
    bundle: Bundle
    evaluation: Evaluation
    table: "pd.DataFrame"
    """As `evaluations.prediction_table` gives it. Empty for a model that was trained elsewhere."""
    facts: dict[int, Facts]
    """Those that are `described`, for each of the table's embryos that is stored here."""
    is_simulated: bool

    @property
    def figures(self) -> ScoreFigures:
        """The main head's."""
        return cast(ScoreFigures, self.evaluation.figures)


def described(bundle: Bundle) -> list[str]:
    """The usual columns, and the model's further factors."""
    return list(dict.fromkeys([*DESCRIBED, *(column.name for column in bundle.card.more_factors)]))


def findings(workspace: Workspace, user: User, bundle: Bundle, dataset: str | None) -> Findings:
    """Out of fold or, with `dataset`, as it was last evaluated on that. It goes on the trail."""
    evaluation: Evaluation | None = evaluations.out_of_fold(workspace, user, bundle)
    if dataset:
        evaluation = evaluations.on_dataset(workspace, user, bundle, dataset)
    if evaluation is None or evaluation.figures is None:
        raise UserError(f"Evaluate it first: embryo evaluate {bundle.name} --dataset NAME")
    if not isinstance(evaluation.figures, ScoreFigures):
        raise UserError(f"A report is of a yes-or-no target, and {bundle.name} gives classes.")
    table = evaluations.judged(workspace, user, bundle, evaluation).table
    facts = {
        embryo.id or 0: _shown(embryo.facts, described(bundle))
        for embryo in embryos.by_ids(workspace, table.index.tolist(), time_lapses=False)
    }
    log(workspace, user, Action.EXPORTED, f"a report of model {bundle.name}")
    is_simulated = demo_workspace.is_demo(workspace)
    return Findings(bundle, evaluation, table, facts, is_simulated)


def _shown(facts: Facts, names: list[str]) -> Facts:
    """A word in one of the lab's own columns may be a name, so it is only said to be there."""
    shown: Facts = {}
    for name in filter(facts.__contains__, names):
        reading = facts[name] if name in COLUMNS else number_or_word(facts[name])
        shown[name] = RECORDED if isinstance(reading, str) and name not in COLUMNS else reading
    return shown
