"""Which embryos a recipe can learn from, and why the others are left out."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from embryo_core.common.errors import UserError
from embryo_core.records.embryo import Embryo
from embryo_core.records.factors import has_factors
from embryo_core.records.grades import written_grade
from embryo_core.records.left_out import LeftOut
from embryo_core.records.outcomes import Label
from embryo_core.records.words import Moment, Species, Stage
from embryo_core.training.data.labels import grades_of, label_embryos
from embryo_core.training.data.patients import patient_of
from embryo_core.training.data.stage_labels import stages_of
from embryo_core.training.recipes.table import Learns
from embryo_core.training.settings import Settings

FEWEST_OF_A_CLASS = 5
FEWEST_TO_RECALIBRATE = 80


class TooLittleDataError(UserError):
    """The selection is too small to train on. The message gives the reason and then the counts."""

    def __init__(self, reason: str, left_out: Mapping[str, int]) -> None:
        self.reason = reason
        self.left_out = Counter(left_out)
        counts = "; ".join(f"{count} {why}" for why, count in self.left_out.most_common())
        super().__init__(f"{reason} Left out: {counts}." if counts else reason)


class Counts(NamedTuple):
    positives: int
    negatives: int


@dataclass
class Selection:
    """The embryos of a dataset that will be learned from."""

    species: Species
    labels: dict[Embryo, Label]
    """Every embryo that will be used. For stages and grades, all are labelled yes."""
    excluded: Counter[str] = field(default_factory=Counter)
    """How many were left out for each reason."""
    moments: list[Moment] = field(default_factory=list)
    """Those whose pictures will be used, in order."""
    stages: dict[Stage, int] = field(default_factory=dict)
    """For the stages recipe, how many embryos show each."""
    pictured: dict[Embryo, set[Moment]] = field(default_factory=dict)
    """The moments that each embryo has a still or a frame of, if the recipe uses moments."""

    @property
    def embryos(self) -> list[Embryo]:
        return list(self.labels)

    @property
    def patient_count(self) -> int:
        return len(set(map(patient_of, self.labels)))

    def labels_at(self, moment: Moment | None) -> dict[Embryo, Label]:
        """Of the embryos that have a picture of the moment or, with none, of all."""
        if moment is None:
            return self.labels
        return {
            embryo: label
            for embryo, label in self.labels.items()
            if moment in self.pictured.get(embryo, ())
        }

    def counts(self, moment: Moment | None = None) -> Counts:
        """Of the embryos that have a picture of the moment or, with none, of all."""
        values = [label.value for label in self.labels_at(moment).values()]
        return Counts(positives=values.count(True), negatives=values.count(False))

    def keep_only(self, is_usable: Callable[[Embryo], object], otherwise: str) -> None:
        """Leave out the other embryos, and count them under a reason."""
        for embryo in self.embryos:
            if not is_usable(embryo):
                self.leave_out(embryo, otherwise)

    def leave_out(self, embryo: Embryo, reason: str) -> None:
        del self.labels[embryo]
        self.excluded[reason] += 1


def select(embryos: Sequence[Embryo], settings: Settings) -> Selection:
    """Decide from the records alone. Pictures that turn out unusable are dropped later.

    Recordings must have their events.
    """
    plan = settings.plan
    selection = _labelled(embryos, settings)
    if plan.learns is Learns.GRADES:
        selection.keep_only(grades_of, otherwise=LeftOut.NO_GRADE)
    if plan.learns is Learns.STAGE:
        _choose_stages(selection, settings)
    elif plan.recalibrates:
        selection.keep_only(_has_grade_or_picture, otherwise=LeftOut.NO_GRADE_OR_PICTURE)
    elif plan.uses_pictures:
        _choose_moments(selection, settings)
    else:
        selection.keep_only(_has_factors, otherwise=LeftOut.NO_FACTORS)
    return selection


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
    if plan.takes_transfer_units and settings.transfer_units and len(selection.moments) < 2:
        raise UserError("Transfer from a stage classifier needs pictures of two or more moments.")
    for moment in selection.moments:
        _check_patients(selection, settings, moment)
    if not selection.moments:
        _check_patients(selection, settings, None)
    if plan.uses_factors and not any(map(_has_factors, selection.labels)):
        raise UserError("No embryo has a clinical factor. Import a sheet with ages or grades.")


def _labelled(embryos: Sequence[Embryo], settings: Settings) -> Selection:
    """Those of the species that have a label."""
    if settings.plan.learns is Learns.OUTCOME:
        labels = label_embryos(embryos, settings.outcome)
    else:
        labels = [Label(True)] * len(embryos)
    species = settings.species or _commonest_species(embryos)
    if settings.plan.recalibrates:
        species = Species.HUMAN
    selection = Selection(species, dict(zip(embryos, labels, strict=True)))
    selection.keep_only(
        lambda embryo: embryo.species_or_human == species, otherwise=LeftOut.ANOTHER_SPECIES
    )
    for embryo, label in list(selection.labels.items()):
        if label.value is None:
            selection.leave_out(embryo, label.why_not)
    return selection


def _commonest_species(embryos: Sequence[Embryo]) -> Species:
    counts = Counter(embryo.species_or_human for embryo in embryos)
    return max(counts, key=counts.__getitem__, default=Species.HUMAN)


def _choose_stages(selection: Selection, settings: Settings) -> None:
    shown = {embryo: stages_of(embryo) for embryo in selection.labels}
    counts = Counter(stage for stages in shown.values() for stage in stages)
    wanted = {Stage(moment) for moment in settings.moments} or set(Stage)
    selection.stages = {
        stage: counts[stage] for stage in Stage if stage in wanted and counts[stage] > 1
    }
    selection.keep_only(
        lambda embryo: shown[embryo].intersection(selection.stages),
        otherwise=LeftOut.NO_KNOWN_STAGE,
    )


def _choose_moments(selection: Selection, settings: Settings) -> None:
    offsets = settings.moment_offsets
    selection.pictured = {embryo: embryo.pictured_moments(offsets) for embryo in selection.labels}
    if settings.moments:
        moments = [moment for moment in Moment if moment in settings.moments]
    else:
        moments = [moment for moment in Moment if _has_enough(selection, settings, moment)]
    if not settings.plan.every_moment:
        moments = moments[-1:]
    selection.moments = moments or [Moment.BLASTOCYST]
    selection.keep_only(
        lambda embryo: selection.pictured[embryo].intersection(selection.moments),
        otherwise=LeftOut.NO_PICTURE,
    )


def _has_enough(selection: Selection, settings: Settings, moment: Moment) -> bool:
    counts = selection.counts(moment)
    rarest = min(counts) if settings.plan.learns is Learns.OUTCOME else counts.positives
    return rarest >= _needed(settings)


def _has_factors(embryo: Embryo) -> bool:
    return has_factors(embryo.facts)


def _has_grade_or_picture(embryo: Embryo) -> bool:
    return embryo.has_files or bool(written_grade(embryo.facts))


def _needed(settings: Settings) -> int:
    """Of each class, so that every fold can have one."""
    return max(FEWEST_OF_A_CLASS, settings.folds)


def _check_stages(selection: Selection, settings: Settings) -> None:
    needed = _needed(settings)
    if sum(count >= needed for count in selection.stages.values()) < 2:
        reason = f"Too little to train on: two stages need {needed} embryos each."
        raise TooLittleDataError(reason, selection.excluded)


def _check_patients(selection: Selection, settings: Settings, moment: Moment | None) -> None:
    labels = selection.labels_at(moment).items()
    positive = len({patient_of(embryo) for embryo, label in labels if label.value})
    negative = len({patient_of(embryo) for embryo, label in labels if not label.value})
    needed = _needed(settings)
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
