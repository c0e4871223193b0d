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
from embryo_core.models.encoders import BACKGROUND, ENCODERS
from embryo_core.models.inputs import FACTORS, PREDICTORS, TIMED, Framing, Input, ModelInput
from embryo_core.records.embryo import Embryo, Picture
from embryo_core.records.factors import factor_values
from embryo_core.records.left_out import LeftOut
from embryo_core.records.words import Moment, Slot, Stage
from embryo_core.scoring.analysis import PictureAnalysis, PictureRequest, analyse
from embryo_core.scoring.examination import Examination, PictureCache, examine
from embryo_core.scoring.predictors import predictor_features
from embryo_core.scoring.scorer import score_embryos
from embryo_core.training.data.cases import UNKNOWN, Cases, picture_input
from embryo_core.training.data.folds import outcome_strata
from embryo_core.training.data.labels import grades_of
from embryo_core.training.data.patients import patient_numbers, transfer_day
from embryo_core.training.data.selection import FEWEST_OF_A_CLASS, Selection, check_enough
from embryo_core.training.data.stage_labels import LabelledAnalysis, labelled_analyses
from embryo_core.training.data.timings import timing_table
from embryo_core.training.recipes.table import Learns
from embryo_core.training.settings import Settings

MOST_OTHER_PLANES = 6
# In a small dataset, where few pictures show any stage.
SHARE_OF_A_LEARNED_STAGE = 0.05


def gather(
    selection: Selection, settings: Settings, cache: PictureCache | None, progress: Progress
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

    wanted = _wanted_pictures(selection, settings)
    # Not `settings.augment`: a study fits the same cases both with and without.
    augments = settings.plan.augments
    examinations = _examine_usable(selection, wanted, augments, cache, progress)
    check_enough(selection, settings)
    embryos = selection.embryos
    factors = np.array([[factor_values(embryo.facts)] for embryo in embryos], np.float32)
    features: dict[Input, Array] = {FACTORS: factors}
    if settings.uses_timings:
        features[TIMED] = timing_table(embryos)[:, None]
    for framing, encoders in wanted.items():
        for encoder in encoders:
            analyses = [_scored_picture(examination, framing) for examination in examinations]
            if augments and encoder == settings.backbone:
                _add_other_planes(analyses, examinations, framing, encoder, cache, progress)
            features[picture_input(framing.moment, encoder)] = _stack_views(analyses, encoder)

    shown = {framing.moment: _stages_shown(examinations, framing) for framing in wanted}
    cases = replace(_outcome_cases(selection, features), stages=shown)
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
        features={fed: _stack_views([[picture.analysis] for picture in labelled], fed.encoder)},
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
    return _outcome_cases(selection, {PREDICTORS: np.array(rows)})


def _stages_shown(examinations: Sequence[Examination], framing: Framing) -> list[Moment]:
    """The moment itself, and any other stage that enough of its pictures show."""
    chosen = filter(None, (examination.chosen(framing) for examination in examinations))
    counts = Counter(analysis.shows or framing.moment for analysis in chosen)
    enough = min(FEWEST_OF_A_CLASS, SHARE_OF_A_LEARNED_STAGE * counts.total())
    return [moment for moment in Moment if moment is framing.moment or counts[moment] >= enough]


def _wanted_pictures(selection: Selection, settings: Settings) -> dict[Framing, list[str]]:
    """Each moment's picture, cut where the card will say, and the encoders to run on it."""
    wanted = {}
    for moment in selection.moments:
        encoders = settings.encoders
        if settings.plan.learns is Learns.OUTCOME and moment is selection.moments[-1]:
            encoders.append(BACKGROUND)
        framing = Framing(moment, settings.moment_offsets[moment], DEFAULT_PREPROCESSING.name)
        wanted[framing] = sorted(encoders)
    return wanted


def _examine_usable(
    selection: Selection,
    wanted: Mapping[Framing, list[str]],
    training_views: bool,
    cache: PictureCache | None,
    progress: Progress,
) -> list[Examination]:
    """Of the embryos that stay in the selection, for having a usable picture."""
    if not wanted:
        return []
    needs = {selection.species: wanted}
    chunks = examine(selection.embryos, needs, cache, progress, training=training_views)
    usable = []
    for examination in list(chain.from_iterable(chunks)):
        if any(examination.chosen(framing) for framing in wanted):
            usable.append(examination)
        else:
            selection.leave_out(examination.embryo, LeftOut.NO_USABLE_PICTURE)
    return usable


def _scored_picture(examination: Examination, framing: Framing) -> list[PictureAnalysis]:
    """The one that scoring would take, if there is one."""
    chosen = examination.chosen(framing)
    return [chosen] if chosen else []


def _add_other_planes(
    analyses: list[list[PictureAnalysis]],
    examinations: Sequence[Examination],
    framing: Framing,
    encoder: str,
    cache: PictureCache | None,
    progress: Progress,
) -> None:
    """Extend each embryo's analyses with further focal planes, as more views to learn from."""
    planes = [_other_planes(examination, framing) for examination in examinations]
    requests = [PictureRequest(picture, [encoder]) for picture in chain.from_iterable(planes)]
    embedded = {analysis.picture: analysis for analysis in analyse(requests, cache, progress)}
    for of_embryo, pictures in zip(analyses, planes, strict=True):
        of_embryo += [embedded[picture] for picture in pictures if embedded[picture].is_usable]


def _other_planes(examination: Examination, framing: Framing) -> list[Picture]:
    """The usable pictures that were taken at the same time as the scored one."""
    chosen = examination.chosen(framing)
    if chosen is None:
        return []
    taken = (chosen.picture.day, chosen.picture.frame)
    others = [
        analysis.picture
        for analysis in examination.analyses[framing]
        if analysis.is_usable and analysis is not chosen
    ]
    same_time = [picture for picture in others if (picture.day, picture.frame) == taken]
    return same_time[:MOST_OTHER_PLANES]


def _stack_views(analyses: Sequence[Sequence[PictureAnalysis]], encoder: str) -> Array:
    """[cases, views, features], from each case's scored picture and then its other planes.

    A case's views are repeated up to the most that any has, so that cases weigh the same.
    """
    views = {row: _views(of_case, encoder) for row, of_case in enumerate(analyses) if of_case}
    if not views:
        raise UserError("None of the pictures of one of the moments is usable.")
    longest = max(views.values(), key=len)
    precision = np.promote_types(longest.dtype, np.float16)
    stacked = np.full((len(analyses), *longest.shape), np.nan, precision)
    for row, of_case in views.items():
        stacked[row] = np.resize(of_case, longest.shape)
    return stacked


def _views(analyses: Sequence[PictureAnalysis], encoder: str) -> Array:
    scored, *other_planes = (analysis.features[encoder] for analysis in analyses)
    # A cache may hold more views of a plane than were asked for.
    asked_for = ENCODERS[encoder].scoring_views
    return np.concatenate([scored, *(views[:asked_for] for views in other_planes)])


def _outcome_cases(selection: Selection, features: dict[Input, Array]) -> Cases:
    labels = np.array([label.value for label in selection.labels.values()], int)
    multiple_transfer = np.array([label.multiple_transfer for label in selection.labels.values()])
    return Cases(
        patients=patient_numbers(selection.embryos),
        strata=outcome_strata(labels, multiple_transfer),
        features=features,
        labels=labels,
        days=np.array([transfer_day(embryo) for embryo in selection.embryos]),
        moments=selection.moments,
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
