"""Whether a selection is large enough to train on."""

from collections import Counter
from collections.abc import Mapping

from embryo_core.common.errors import UserError
from embryo_core.records.factors import has_factors
from embryo_core.records.left_out import LeftOut
from embryo_core.records.timings import CLEAVAGE_SIGNS
from embryo_core.records.words import Moment
from embryo_core.training.data.patients import patient_of
from embryo_core.training.data.selection import Selection, needed_of_each
from embryo_core.training.data.timings import FEWEST_KNOWN
from embryo_core.training.recipes.table import Learns
from embryo_core.training.settings import Settings

FEWEST_TO_RECALIBRATE = 80


class TooLittleDataError(UserError):
    """The selection is too small to train on. The message gives the reason and then the counts."""

    def __init__(self, reason: str, left_out: Mapping[str, int]) -> None:
        self.reason = reason
        self.left_out = Counter(left_out)
        counts = "; ".join(f"{count} {why}" for why, count in self.left_out.most_common())
        super().__init__(f"{reason} Left out: {counts}." if counts else reason)


def check_enough(selection: Selection, settings: Settings) -> None:
    """Refuse data on which no fold could be both fitted and judged."""
    plan = settings.plan
    if plan.learns is Learns.STAGE:
        _check_stages(selection, settings)
    if plan.recalibrates and len(selection.labels) < FEWEST_TO_RECALIBRATE:
        reason = (
            f"Too little to recalibrate on: it takes about 100 known outcomes, and at least"
            f" {FEWEST_TO_RECALIBRATE}. There are {len(selection.labels)}."
        )
        raise TooLittleDataError(reason, selection.excluded)
    if settings.uses_timings and not selection.labels and LeftOut.NO_TIMINGS in selection.excluded:
        reason = "No embryo has a timing. Import a sheet with t2, t3 and so on, or time-lapses."
        raise TooLittleDataError(reason, selection.excluded)
    if plan.takes_transfer_units and settings.transfer_units and len(selection.moments) < 2:
        raise UserError("Transfer from a stage classifier needs pictures of two or more moments.")
    for moment in selection.moments:
        _check_patients(selection, settings, moment)
    if not selection.moments:
        _check_patients(selection, settings, None)
    if settings.uses_timings and selection.timings.keys() <= set(CLEAVAGE_SIGNS):
        reason = (
            f"Too little to train on: a timing must vary among {FEWEST_KNOWN} embryos or more, and"
            " be known about as often with one outcome as with the other."
        )
        raise TooLittleDataError(reason, selection.excluded)
    joins_picture_and_timings = plan.uses_pictures and settings.uses_timings
    needs_factors = plan.uses_factors and not (joins_picture_and_timings or settings.factors)
    if needs_factors and not any(has_factors(embryo.facts) for embryo in selection.labels):
        raise UserError("No embryo has a clinical factor. Import a sheet with ages or grades.")


def _check_stages(selection: Selection, settings: Settings) -> None:
    needed = needed_of_each(settings)
    if sum(count >= needed for count in selection.stages.values()) < 2:
        reason = (
            f"Too little to train on: two stages need {needed} embryos each. Import time-lapses"
            " with marked events, or pictures that name their stage."
        )
        raise TooLittleDataError(reason, selection.excluded)


def _check_patients(selection: Selection, settings: Settings, moment: Moment | None) -> None:
    labels = selection.labels_at(moment).items()
    positive = len({patient_of(embryo) for embryo, label in labels if label.value})
    negative = len({patient_of(embryo) for embryo, label in labels if not label.value})
    needed = needed_of_each(settings)
    if settings.plan.learns is Learns.OUTCOME:
        fewest = min(positive, negative)
        shortfall = (
            f"{positive} with a positive and {negative} with a negative outcome,"
            f" and at least {needed} are needed of each"
        )
    else:
        fewest = positive
        shortfall = f"{positive}, and at least {needed} are needed"
    if fewest < needed:
        where = f" ({moment.label.lower()})" if moment else ""
        reason = f"Too little to train on{where}: patients number {shortfall}."
        raise TooLittleDataError(reason, selection.excluded)
