"""Run the active models over embryos."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence

import numpy as np

from embryo_core.common.arrays import Array
from embryo_core.common.progress import Progress, unwatched
from embryo_core.imaging.fingerprints import same_pictures
from embryo_core.models.active import ActiveModels
from embryo_core.models.bundle import Model
from embryo_core.models.encoders import DEFAULT_ENCODER
from embryo_core.models.inputs import (
    FACTORS,
    MORE_FACTORS,
    PREDICTORS,
    TIMED,
    Framing,
    Input,
    ModelInput,
    in_columns,
)
from embryo_core.records.embryo import Embryo
from embryo_core.records.factors import factor_values, has_factors
from embryo_core.records.more_factors import factor_row
from embryo_core.records.words import Moment, Slot, Species
from embryo_core.scoring.analysis import PictureAnalysis
from embryo_core.scoring.development import cohort_of, shows_day_5
from embryo_core.scoring.examination import CHUNK, Examination, Needs, PictureCache, examine
from embryo_core.scoring.flags import SharedPicture, flags_of
from embryo_core.scoring.predictors import predictor_features
from embryo_core.scoring.results import Result, Score

# Each picture is compared with this many neighbours for likeness, and with all for sameness.
LIKENESS_WINDOW = 2000


def score_embryos(
    embryos: Sequence[Embryo],
    models: ActiveModels,
    cache: PictureCache | None = None,
    progress: Progress = unwatched,
) -> list[Result]:
    """Score each embryo with every model that its pictures and facts allow."""
    shown_framings = {species: models.shown_framings(species) for species in Species}
    on_day_5 = {cohort_of(embryo) for embryo in embryos if shows_day_5(embryo)}
    results = []
    for examinations in examine_for(models, embryos, cache, progress):
        chunk = [
            _result(examination, shown_framings[examination.embryo.species_or_human])
            for examination in examinations
        ]
        on_day_5 |= {
            cohort_of(each.embryo) for each in chunk if shows_day_5(each.embryo, each.latest)
        }
        for result in chunk:
            result.cohort_is_on_day_5 = cohort_of(result.embryo) in on_day_5
        for species in Species:
            _run_all(models, species, [result for result in chunk if result.species == species])
        if len(embryos) > CHUNK:
            # Explanations need the embeddings, but no page shows this many embryos at once.
            _forget_features(examinations)
        results += chunk
    _flag_shared_pictures(results)
    return results


def examine_for(
    models: ActiveModels, embryos: Sequence[Embryo], cache: PictureCache | None, progress: Progress
) -> Iterator[list[Examination]]:
    """The slow part of scoring."""
    return examine(embryos, needs_of(models), cache, progress, learned=models.learned_stages())


def needs_of(models: ActiveModels) -> Needs:
    """Every picture that a model takes, and one to show for each moment that none takes."""
    needs = {}
    for species in Species:
        encoders: dict[Framing, set[str]] = defaultdict(set)
        for framing in models.shown_framings(species).values():
            encoders[framing] = set()
        scoring = models.scoring(species)
        if models.estimate(species):
            scoring += models.stand_ins.values()
            # Even with no stand-in it needs the stage, to know which grade is the latest.
            encoders[Framing.usual(Moment.BLASTOCYST)].add(DEFAULT_ENCODER)
        for model in scoring:
            model.card.check_usable()
            for fed, framing in model.framings.items():
                encoders[framing].add(fed.encoder)
        needs[species] = dict(encoders)
    return needs


def inputs_of(result: Result, model: Model) -> dict[Input, Array]:
    """Those of the model's inputs that the embryo has, each as [features]."""
    inputs: dict[Input, Array] = {}
    if model.head.uses_factors and has_factors(result.embryo.facts):
        inputs[FACTORS] = np.array(factor_values(result.embryo.facts), np.float32)
    if MORE_FACTORS in model.inputs:
        row = factor_row(model.card.more_factors, result.embryo.facts, result.timings)
        if np.isfinite(row).any():
            inputs[MORE_FACTORS] = np.array(row, np.float32)
    if result.has_timings_of(model):
        inputs[TIMED] = np.array(in_columns(result.timings, model.card.timing_columns), np.float32)
    if model.head.is_estimate and (features := predictor_features(result)) is not None:
        inputs[PREDICTORS] = features
    for fed, framing in model.framings.items():
        analysis = result.examination.chosen(framing)
        if analysis and fed.encoder in analysis.features and not _is_unlearned(analysis, model):
            inputs[fed] = analysis.for_scoring(fed.encoder)
    return inputs


def can_score(slot: str, wanted: Collection[object], present: Collection[object]) -> bool:
    """Stacking copes with missing moments, and fusion with missing factors and timings."""
    pictures = [fed for fed in wanted if isinstance(fed, ModelInput)]
    if slot == Slot.STACKED or not pictures:
        return bool(present)
    return all(fed in present for fed in pictures)


def _is_unlearned(analysis: PictureAnalysis, model: Model) -> bool:
    """A recording's last frame is cut whatever it shows. The starter has learned those as poor."""
    picture, stages = analysis.picture, model.head.stages
    if not (picture.from_time_lapse and picture.moment is Moment.BLASTOCYST and analysis.shows):
        return False
    return bool(stages) and analysis.shows not in stages and not model.bundle.is_starter


def _result(examination: Examination, shown_framings: Mapping[Moment, Framing]) -> Result:
    analyses, shown = [], {}
    for framing in shown_framings.values():
        if of_moment := examination.analyses.get(framing):
            analyses += of_moment
            shown[framing] = examination.chosen(framing) or of_moment[0]
    return Result(
        examination,
        analyses,
        shown={framing.moment: analysis for framing, analysis in shown.items()},
        flags=list(flags_of(examination.embryo, shown, analyses)),
    )


def _run_all(models: ActiveModels, species: Species, results: list[Result]) -> None:
    """The estimate comes last, since it takes its stand-ins' scores."""
    estimate = models.estimate(species)
    for model in models.scoring(species):
        if model is not estimate:
            for result, score in _scores(model, results):
                result.scores[model.slot] = score
    if estimate is None:
        return
    for moment, model in models.stand_ins.items():
        pictured = [
            each for each in results if each.latest and each.latest.picture.moment is moment
        ]
        for result, score in _scores(model, pictured):
            result.latest_morphology = score
    for result, score in _scores(estimate, results):
        result.estimate = score
        if estimate is models.get(species, estimate.slot):
            result.scores[estimate.slot] = score


def _scores(model: Model, results: list[Result]) -> Iterator[tuple[Result, Score]]:
    """For each of the results that has what the model takes."""
    ready = {}
    for result in results:
        inputs = inputs_of(result, model)
        if can_score(model.slot, model.inputs, inputs):
            ready[result] = inputs
    if not ready:
        return
    for result, outputs in zip(ready, model.run_each(list(ready.values())), strict=True):
        if np.isfinite(outputs).all():
            yield result, Score(model, outputs)


def _forget_features(examinations: list[Examination]) -> None:
    for examination in examinations:
        for analyses in examination.analyses.values():
            for analysis in analyses:
                analysis.features = {}


def _flag_shared_pictures(results: list[Result]) -> None:
    twins: dict[Result, Result] = {}
    for first, second in _pairs_with_one_picture(results):
        if first is not second:
            twins.setdefault(first, second)
            twins.setdefault(second, first)
    for result, twin in twins.items():
        result.flags.append(SharedPicture(twin.embryo.key))


def _pairs_with_one_picture(results: list[Result]) -> Iterator[tuple[Result, Result]]:
    """First those with the same bytes, and then those that only look the same."""
    first_owners: dict[object, Result] = {}
    owners, fingerprints = [], []
    for result in results:
        for analysis in result.analyses:
            if analysis.inspection and analysis.is_usable:
                yield first_owners.setdefault(analysis.picture.content, result), result
                owners.append(result)
                fingerprints.append(analysis.inspection.fingerprint)
    for start in range(0, len(owners), LIKENESS_WINDOW):
        for first, second in same_pictures(fingerprints[start : start + LIKENESS_WINDOW]):
            yield owners[start + first], owners[start + second]
