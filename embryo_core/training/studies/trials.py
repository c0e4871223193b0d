"""What the studies that try out a recipe have in common."""

from collections.abc import Mapping, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from embryo_core.common.errors import UserError
from embryo_core.models.bundle import Bundle
from embryo_core.records.embryo import Embryo
from embryo_core.records.words import Slot
from embryo_core.scoring.examination import PictureCache
from embryo_core.training.data.cases import Cases
from embryo_core.training.data.enough import check_enough
from embryo_core.training.data.features import gather
from embryo_core.training.data.selection import FEWEST_OF_A_CLASS, select
from embryo_core.training.estimators.fitting import Purpose
from embryo_core.training.out_of_fold import OutOfFold
from embryo_core.training.progress import TRAINING, TrainingProgress
from embryo_core.training.recipes.table import Learns
from embryo_core.training.settings import Settings
from embryo_core.training.starts import choose_start
from embryo_core.training.studies.results import SizeRow
from embryo_core.training.validation import Validated, cross_validate

FEW_HEADS = 8
TRAINING_SHARES = (0.1, 0.25, 0.5, 1.0)
FEWEST_OF_EACH_OUTCOME = 2 * FEWEST_OF_A_CLASS


class Gathered(NamedTuple):
    embryos: list[Embryo]
    cases: Cases
    """One for each embryo, in order."""


def lightened(settings: Settings) -> Settings:
    """For a study that cross-validates many times: few heads, one round, and every fold."""
    repeats = FEW_HEADS if settings.plan.repeats_are_heads else 1
    return settings.changed(
        repeats=repeats, hold_out=False, transfer_units=0, as_published=not settings.borrows
    )


def gather_latest_moment(
    embryos: Sequence[Embryo],
    settings: Settings,
    cache: PictureCache | None,
    progress: TrainingProgress,
    start_from: Bundle | None = None,
) -> Gathered:
    """The cases that the recipe would learn from, had it only the latest of its moments."""
    if settings.plan.learns is not Learns.OUTCOME:
        raise UserError(
            f"This study needs a recipe with a yes-or-no target, which {settings.recipe} is not."
        )
    selection = select(embryos, settings)
    if len(selection.moments) > 1:
        settings = settings.changed(moments=selection.moments[-1:])
        selection = select(embryos, settings)
    check_enough(selection, settings)
    start = choose_start(selection, settings, start_from)
    cases = gather(selection, settings, cache, progress.progress, start)
    return Gathered(selection.embryos, cases)


def main_results(validated: Mapping[Purpose, Validated]) -> OutOfFold:
    """Those of the head that the recipe would ship."""
    slot = next(purpose for purpose in validated if isinstance(purpose, Slot))
    return validated[slot].out_of_fold


def at_each_size(
    cases: Cases, variants: Sequence[Settings], progress: TrainingProgress
) -> list[SizeRow]:
    """Cross-validate each variant at each training size that leaves enough to fit."""
    rarest = np.bincount(cases.labels).min()
    shares = [
        share for share in TRAINING_SHARES if share == 1 or share * rarest >= FEWEST_OF_EACH_OUTCOME
    ]
    trials = list(product(shares, variants))
    rows = []
    for done, (share, settings) in enumerate(trials):
        progress.progress(TRAINING, done, len(trials))
        rows.append(_at_size(cases, settings, share, progress.curves_only()))
    return rows


def _at_size(cases: Cases, settings: Settings, share: float, progress: TrainingProgress) -> SizeRow:
    validated = cross_validate(cases, settings, progress, keep_models=False, share=share)
    folds = main_results(validated).fold_figures()
    aucs = [fold.roc_auc for fold in folds]
    return SizeRow(
        training_embryos=round(share * len(cases) * (1 - 1 / settings.folds)),
        augmented=settings.augment,
        l2=settings.l2,
        roc_auc=float(np.nanmean(aucs)),
        standard_error=float(np.nanstd(aucs, ddof=1) / np.sqrt(len(aucs))),
        accuracy=float(np.mean([fold.confusion.accuracy for fold in folds])),
    )
