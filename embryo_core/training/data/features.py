"""Embed the selected embryos into cases, with the code that scoring uses."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import chain

import numpy as np

from embryo_core.common.arrays import Array
from embryo_core.common.errors import UserError
from embryo_core.common.progress import Progress
from embryo_core.imaging.preprocessing import DEFAULT_PREPROCESSING
from embryo_core.models.active import ActiveModels
from embryo_core.models.bundle import starters
from embryo_core.models.encoders import BACKGROUND
from embryo_core.models.inputs import (
    FACTORS,
    MORE_FACTORS,
    PREDICTORS,
    TIMED,
    Framing,
    Input,
    ModelInput,
)
from embryo_core.records.embryo import Embryo
from embryo_core.records.factors import factor_values
from embryo_core.records.grades import mean_grade
from embryo_core.records.left_out import LeftOut
from embryo_core.records.words import Moment, Slot, Species, Stage
from embryo_core.scoring.examination import Examination, PictureCache, examine
from embryo_core.scoring.predictors import predictor_features
from embryo_core.scoring.scorer import score_embryos
from embryo_core.training.data.cases import UNKNOWN, Cases, picture_input
from embryo_core.training.data.enough import check_enough
from embryo_core.training.data.folds import outcome_strata
from embryo_core.training.data.labels import grades_of
from embryo_core.training.data.more_factors import factor_table
from embryo_core.training.data.patients import patient_numbers, patients_with_further, transfer_day
from embryo_core.training.data.selection import FEWEST_OF_A_CLASS, Selection, learns_grades
from embryo_core.training.data.stage_labels import LabelledAnalysis, labelled_analyses
from embryo_core.training.data.timings import timing_table
from embryo_core.training.data.views import picture_views, scored_views, stack_views
from embryo_core.training.recipes.table import Learns
from embryo_core.training.settings import Settings
from embryo_core.training.starts import Start

# In a small dataset, where few pictures show any stage.
SHARE_OF_A_LEARNED_STAGE = 0.05


def gather(
    selection: Selection,
    settings: Settings,
    cache: PictureCache | None,
    progress: Progress,
    start: Start | None = None,
) -> Cases:
    """One case for each selected embryo, in order, or for stages one for each picture.

    Embryos that turn out to have no usable picture are taken out of the selection.
    """
    if settings.plan.learns is Learns.STAGE:
        fed = picture_input(None, settings.backbone)
        labelled = labelled_analyses(selection.embryos, fed, cache, progress, selection.stages)
        return stage_cases(labelled, patient_numbers(selection.embryos), fed)

    if settings.plan.recalibrates:
        return _predictor_cases(selection, settings, cache, progress)

    start = start or Start()
    selection.more_factors = list(dict.fromkeys([*start.more_factors, *selection.more_factors]))
    wanted = _wanted_pictures(selection, settings, start)
    # Not `settings.augment`: a study fits the same cases both with and without.
    augments = settings.plan.augments
    examinations = _examine_usable(selection, wanted, augments, cache, progress)
    check_enough(selection, settings)
    shown = {framing.moment: _stages_shown(examinations, framing) for framing in wanted}
    patients = patients_with_further(selection.embryos, selection.further.embryos)
    selection.further = selection.further.only(patients)
    counted = list(selection.further.counted)
    examinations += _examine(counted, selection.species, wanted, augments, cache, progress)

    embryos = [*selection.embryos, *counted]
    all_planes_of = settings.backbone if augments else None
    features = _features_of_facts(embryos, selection, settings)
    features |= picture_views(examinations, wanted, all_planes_of, cache, progress)
    cases = replace(
        _outcome_cases(embryos, selection, patients, features),
        stages=shown,
        starts=start.heads,
        starts_from_evidence=start.from_evidence,
        grades=_mean_grades(embryos) if learns_grades(settings) else None,
    )
    if counted:
        is_judged = cases.labels != UNKNOWN
        cases = replace(cases[is_judged], counted=cases[~is_judged])
    if graded := selection.further.graded:
        scored = {framing: [settings.backbone] for framing in wanted}
        examined = _examine(graded, selection.species, scored, False, cache, progress)
        features = _scored_features(examined, list(wanted), settings.backbone, cases)
        only_graded = _outcome_cases(graded, selection, patients, features)
        cases = replace(cases, graded=replace(only_graded, grades=_mean_grades(graded)))
    return _with_grades(cases, embryos) if settings.plan.learns is Learns.GRADES else cases


def stage_cases(labelled: Sequence[LabelledAnalysis], patients: Array, fed: ModelInput) -> Cases:
    """One case a picture. `patients` is [embryos]."""
    shown = {picture.stage for picture in labelled}
    classes = [stage.value for stage in Stage if stage in shown]
    if len(classes) < 2:
        raise UserError("Too little to train on: the usable pictures show fewer than two stages.")
    stages = np.array([classes.index(picture.stage) for picture in labelled])
    return Cases(
        patients=patients[[picture.embryo_index for picture in labelled]],
        strata=stages,
        features={fed: stack_views([[picture.analysis] for picture in labelled], fed.encoder)},
        labels=np.full(len(labelled), UNKNOWN),
        classes={Slot.STAGE: classes},
        class_numbers={Slot.STAGE: stages},
    )


def _predictor_cases(
    selection: Selection, settings: Settings, cache: PictureCache | None, progress: Progress
) -> Cases:
    """With the starters' stand-ins, as in scoring."""
    rows = []
    for result in score_embryos(selection.embryos, ActiveModels.of(starters()), cache, progress):
        features = predictor_features(result)
        if features is None:
            selection.leave_out(result.embryo, LeftOut.NO_GRADE_OR_PICTURE)
        else:
            rows.append([features])
    check_enough(selection, settings)
    return _outcome_cases(
        selection.embryos,
        selection,
        patients_with_further(selection.embryos, []),
        {PREDICTORS: np.array(rows)},
    )


def _stages_shown(examinations: Sequence[Examination], framing: Framing) -> list[Moment]:
    """The moment itself, and any other stage that enough of its pictures show."""
    chosen = filter(None, (examination.chosen(framing) for examination in examinations))
    counts = Counter(analysis.shows or framing.moment for analysis in chosen)
    enough = min(FEWEST_OF_A_CLASS, SHARE_OF_A_LEARNED_STAGE * counts.total())
    return [moment for moment in Moment if moment is framing.moment or counts[moment] >= enough]


def _wanted_pictures(
    selection: Selection, settings: Settings, start: Start
) -> dict[Framing, list[str]]:
    """Each moment's picture, cut where the card will say, and the encoders to run on it."""
    wanted = {}
    for moment in selection.moments:
        encoders = settings.encoders
        if settings.plan.learns is Learns.OUTCOME and moment is selection.moments[-1]:
            encoders.append(BACKGROUND)
        framing = Framing(moment, settings.moment_offsets[moment], DEFAULT_PREPROCESSING.name)
        wanted[framing] = sorted({*encoders, *start.encoders(moment)})
    return wanted


def _examine_usable(
    selection: Selection,
    wanted: Mapping[Framing, list[str]],
    training_views: bool,
    cache: PictureCache | None,
    progress: Progress,
) -> list[Examination]:
    """Of the embryos that stay in the selection, for having a usable picture."""
    embryos, usable = selection.embryos, []
    for examination in _examine(
        embryos, selection.species, wanted, training_views, cache, progress
    ):
        if any(examination.chosen(framing) for framing in wanted):
            usable.append(examination)
        else:
            selection.leave_out(examination.embryo, LeftOut.NO_USABLE_PICTURE)
    return usable


def _examine(
    embryos: Sequence[Embryo],
    species: Species,
    wanted: Mapping[Framing, list[str]],
    training_views: bool,
    cache: PictureCache | None,
    progress: Progress,
) -> list[Examination]:
    if not wanted:
        return []
    chunks = examine(embryos, {species: wanted}, cache, progress, training=training_views)
    return list(chain.from_iterable(chunks))


def _features_of_facts(
    embryos: Sequence[Embryo], selection: Selection, settings: Settings
) -> dict[Input, Array]:
    factors = np.array([[factor_values(embryo.facts)] for embryo in embryos], np.float32)
    features: dict[Input, Array] = {FACTORS: factors}
    if selection.more_factors:
        features[MORE_FACTORS] = factor_table(selection.more_factors, embryos)[:, None]
    if settings.uses_timings:
        features[TIMED] = timing_table(embryos)[:, None]
    return features


def _scored_features(
    examinations: Sequence[Examination], framings: Sequence[Framing], encoder: str, like: Cases
) -> dict[Input, Array]:
    features: dict[Input, Array] = {}
    for framing in framings:
        fed = picture_input(framing.moment, encoder)
        features[fed] = scored_views(examinations, framing, encoder, like.features[fed].shape[2])
    return features


def _mean_grades(embryos: Sequence[Embryo]) -> Array:
    return np.array([mean_grade(embryo.facts) for embryo in embryos], float)


def _outcome_cases(
    embryos: Sequence[Embryo],
    selection: Selection,
    patients: Mapping[Embryo, int],
    features: dict[Input, Array],
) -> Cases:
    """Those that the selection has no label for are UNKNOWN."""
    given = [selection.labels.get(embryo) for embryo in embryos]
    labels = np.array([label.value if label else UNKNOWN for label in given], int)
    multiple_transfer = np.array([bool(label and label.multiple_transfer) for label in given])
    return Cases(
        patients=np.array([patients[embryo] for embryo in embryos]),
        strata=outcome_strata(labels, multiple_transfer),
        features=features,
        labels=labels,
        days=np.array([transfer_day(embryo) for embryo in embryos]),
        moments=selection.moments,
        more_factors=selection.more_factors,
        counts=np.array([selection.further.counted.get(embryo) for embryo in embryos], object),
    )


def _with_grades(cases: Cases, embryos: Sequence[Embryo]) -> Cases:
    """Keep each part that has two or more grades with enough embryos to learn from."""
    grades = [grades_of(embryo) for embryo in embryos]
    classes = {}
    class_numbers = {}
    for part in dict.fromkeys(chain.from_iterable(grades)):
        given = [of_embryo.get(part, "") for of_embryo in grades]
        counts = Counter(grade for grade in given if grade)
        common = sorted(grade for grade in counts if counts[grade] >= FEWEST_OF_A_CLASS)
        if len(common) > 1:
            classes[part] = common
            numbers = [common.index(grade) if grade in common else UNKNOWN for grade in given]
            class_numbers[part] = np.array(numbers)
    if not classes:
        raise UserError(
            f"Too little to train on: two grades need {FEWEST_OF_A_CLASS} embryos each."
        )
    return replace(
        cases,
        strata=next(iter(class_numbers.values())),
        labels=np.full(len(cases), UNKNOWN),
        classes=classes,
        class_numbers=class_numbers,
    )
