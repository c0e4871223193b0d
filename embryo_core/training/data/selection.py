"""Which embryos a recipe can learn from, and why the others are left out."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from embryo_core.common.errors import UserError
from embryo_core.models.card import is_morphology
from embryo_core.records.embryo import Embryo
from embryo_core.records.factors import FACTOR_NAMES, has_factors
from embryo_core.records.grades import written_grade
from embryo_core.records.left_out import LeftOut
from embryo_core.records.more_factors import FactorColumn
from embryo_core.records.outcomes import Label
from embryo_core.records.timings import TIMING_INPUTS, timing_inputs
from embryo_core.records.words import EARLY_MOMENTS, Moment, Species, Stage
from embryo_core.training.data.further import Further, find_further
from embryo_core.training.data.labels import find_column, grades_of, is_derived, label_embryos
from embryo_core.training.data.more_factors import factor_columns, factor_table
from embryo_core.training.data.patients import patient_of, transfer_day
from embryo_core.training.data.stage_labels import stages_of
from embryo_core.training.data.timings import Unused, timing_table, why_unused
from embryo_core.training.recipes.table import Learns
from embryo_core.training.settings import Settings

FEWEST_OF_A_CLASS = 5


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
    timings: dict[str, int] = field(default_factory=dict)
    """If the recipe uses timings: how many embryos have each that it may learn from."""
    unused_timings: dict[str, Unused] = field(default_factory=dict)
    """The others. Both are for all the embryos, and each fold decides anew from its own."""
    more_factors: list[FactorColumn] = field(default_factory=list)
    further: Further = field(default_factory=Further)
    """Those of the excluded that can teach all the same."""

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
    labels = _labels(embryos, settings)
    selection = _labelled(labels, settings)
    column = find_column(embryos, settings.target) if plan.learns is Learns.OUTCOME else ""
    foretells = is_derived(embryos, column)
    if foretells:
        _check_early_pictures_only(settings)
    if plan.uses_factors and column in FACTOR_NAMES:
        raise UserError("A model cannot predict one of the factors that it is given.")
    _keep_those_with_inputs(selection, settings, list(EARLY_MOMENTS if foretells else Moment))
    if foretells and plan.uses_pictures and not any(map(selection.labels_at, EARLY_MOMENTS)):
        raise UserError(
            "Foretelling blastocysts takes time-lapses, or pictures of the earlier stages, of"
            " embryos that were then graded or discarded. This dataset has none."
        )
    if settings.uses_timings:
        if column in TIMING_INPUTS:
            raise UserError("A model cannot predict one of the timings that it is given.")
        _count_timings(selection)
    if settings.factors and plan.uses_factors:
        _add_factors(selection, settings)
    # A further embryo's frames would not be cut where each fold chooses.
    if settings.borrows and not settings.best_offsets:
        _add_further(selection, labels, settings)
    return selection


def _keep_those_with_inputs(
    selection: Selection, settings: Settings, moments: list[Moment]
) -> None:
    plan = settings.plan
    if settings.by_date:
        selection.keep_only(transfer_day, otherwise=LeftOut.NO_TRANSFER_DATE)
    if plan.learns is Learns.GRADES:
        selection.keep_only(grades_of, otherwise=LeftOut.NO_GRADE)
    if settings.uses_timings:
        # Also beside a picture, or having been annotated would itself count as a finding.
        selection.keep_only(timing_inputs, otherwise=LeftOut.NO_TIMINGS)
    if plan.learns is Learns.STAGE:
        _choose_stages(selection, settings)
    elif plan.recalibrates:
        selection.keep_only(_has_grade_or_picture, otherwise=LeftOut.NO_GRADE_OR_PICTURE)
    elif plan.uses_pictures:
        _choose_moments(selection, settings, moments)
    elif not (settings.uses_timings or settings.factors):
        selection.keep_only(_has_factors, otherwise=LeftOut.NO_FACTORS)


def learns_grades(settings: Settings) -> bool:
    """As a second task. For a target of morphology they are the first."""
    is_second = not is_morphology(settings.outcome.sides.column)
    return settings.borrows and settings.plan.uses_pictures and is_second


def _labels(embryos: Sequence[Embryo], settings: Settings) -> dict[Embryo, Label]:
    if settings.plan.learns is not Learns.OUTCOME:
        return dict.fromkeys(embryos, Label(True))
    return dict(zip(embryos, label_embryos(embryos, settings.outcome), strict=True))


def _check_early_pictures_only(settings: Settings) -> None:
    """For `good_blastocyst`. Anything later holds the grade that is to be foretold."""
    plan = settings.plan
    sees_later = plan.uses_factors or settings.uses_timings or Moment.BLASTOCYST in settings.moments
    if sees_later:
        raise UserError(
            "A good blastocyst is foretold from the early pictures alone, since its own picture,"
            " grade or timings would give it away. Use viability, without that moment."
        )


def _add_factors(selection: Selection, settings: Settings) -> None:
    labels = {embryo: bool(label.value) for embryo, label in selection.labels.items()}
    if not labels:
        return
    selection.more_factors = factor_columns(settings.factors, labels, settings.outcome.sides.column)
    if not (settings.plan.uses_pictures or settings.uses_timings):
        table = factor_table(selection.more_factors, list(labels))
        has_more = dict(zip(labels, np.isfinite(table).sum(1), strict=True))
        selection.keep_only(
            lambda embryo: has_more[embryo] or _has_factors(embryo), otherwise=LeftOut.NO_FACTORS
        )


def _add_further(selection: Selection, labels: Mapping[Embryo, Label], settings: Settings) -> None:
    offsets = settings.moment_offsets

    def is_usable(embryo: Embryo) -> bool:
        if embryo.species_or_human != selection.species:
            return False
        if settings.plan.uses_pictures:
            return not embryo.pictured_moments(offsets).isdisjoint(selection.moments)
        return bool(timing_inputs(embryo)) if settings.uses_timings else _has_factors(embryo)

    unlabelled = {embryo: label for embryo, label in labels.items() if label.value is None}
    selection.further = find_further(unlabelled, is_usable, learns_grades(settings))


def _labelled(labels: Mapping[Embryo, Label], settings: Settings) -> Selection:
    """Those of the species that have a label."""
    embryos = list(labels)
    species = settings.species or _commonest_species(embryos)
    if settings.plan.recalibrates:
        species = Species.HUMAN
    selection = Selection(species, dict(labels))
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


def _choose_moments(selection: Selection, settings: Settings, possible: list[Moment]) -> None:
    offsets = settings.moment_offsets
    selection.pictured = {embryo: embryo.pictured_moments(offsets) for embryo in selection.labels}
    if settings.moments:
        moments = [moment for moment in Moment if moment in settings.moments]
    else:
        moments = [moment for moment in possible if _has_enough(selection, settings, moment)]
    if not settings.plan.every_moment:
        moments = moments[-1:]
    selection.moments = moments or [_most_pictured(selection, possible)]
    selection.keep_only(
        lambda embryo: selection.pictured[embryo].intersection(selection.moments),
        otherwise=LeftOut.NO_PICTURE,
    )


def _most_pictured(selection: Selection, moments: Sequence[Moment]) -> Moment:
    """The latest, among equals."""
    return max(reversed(moments), key=lambda moment: len(selection.labels_at(moment)))


def _count_timings(selection: Selection) -> None:
    labels = np.array([label.value for label in selection.labels.values()], int)
    for name, values in zip(TIMING_INPUTS, timing_table(selection.embryos).T, strict=True):
        known = int(np.isfinite(values).sum())
        why = why_unused(values, labels)
        if why is None:
            selection.timings[name] = known
        elif known:
            selection.unused_timings[name] = why


def _has_enough(selection: Selection, settings: Settings, moment: Moment) -> bool:
    counts = selection.counts(moment)
    rarest = min(counts) if settings.plan.learns is Learns.OUTCOME else counts.positives
    return rarest >= needed_of_each(settings)


def _has_factors(embryo: Embryo) -> bool:
    return has_factors(embryo.facts)


def _has_grade_or_picture(embryo: Embryo) -> bool:
    return embryo.has_files or bool(written_grade(embryo.facts))


def needed_of_each(settings: Settings) -> int:
    """Of each class, so that every fold can have one."""
    return max(FEWEST_OF_A_CLASS, settings.folds)
