"""Embed the selected embryos into cases, with the code that scoring uses."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from embryo_core.common.arrays import Array
from embryo_core.common.errors import UserError
from embryo_core.common.progress import Progress
from embryo_core.models.card import FACTORS
from embryo_core.models.encoders import BACKGROUND
from embryo_core.records.embryo import Embryo
from embryo_core.records.factors import factor_values
from embryo_core.records.time_lapse import MOMENT_OFFSETS
from embryo_core.records.words import STAGE, STAGES, Moment
from embryo_core.scoring.analysis import Cache, PictureAnalysis, look_at
from embryo_core.scoring.results import Result
from embryo_core.scoring.scorer import examine
from embryo_core.time_lapse.moments import cut_moments
from embryo_core.training.data.cases import OUTCOME, UNKNOWN, Cases
from embryo_core.training.data.selection import (
    FEWEST,
    Selection,
    check_enough,
    grades_of,
    patient_of,
)
from embryo_core.training.data.stage_labels import labelled_looks
from embryo_core.training.settings import Settings

OTHER_PLANES = 6


def gather(chosen: Selection, settings: Settings, cache: Cache | None, progress: Progress) -> Cases:
    """Cases in the order of `chosen.labels`, from which those with no usable picture are
    dropped."""
    plan = settings.plan
    if plan.learns == "stage":
        found = labelled_looks(
            list(chosen.labels), settings.backbone, cache, progress, list(chosen.stages)
        )
        return stage_cases(found, patient_numbers(list(chosen.labels)), settings.backbone)
    needs = {
        (str(chosen.species), str(moment)): set(settings.encoders) for moment in chosen.moments
    }
    if chosen.moments and plan.learns == "outcome":
        needs[chosen.species, chosen.moments[-1]].add(BACKGROUND)
    wanted = [
        replace(e, pictures=[p for p in e.pictures if p.moment in chosen.moments])
        for e in chosen.labels
    ]
    for embryo in wanted if settings.offsets else ():
        cut_moments(embryo, {m: settings.offsets.get(m, MOMENT_OFFSETS[m]) for m in chosen.moments})
    chunks = examine(wanted, needs, cache, progress, training=True)
    results = dict(
        zip(chosen.labels, (result for chunk in chunks for result in chunk), strict=True)
    )
    if chosen.moments:
        chosen.exclude(lambda e: "" if _usable(results[e]) else "no usable picture")
    check_enough(chosen, settings)
    embryos = list(chosen.labels)
    looks = [_usable(results[embryo]) for embryo in embryos]
    patients = patient_numbers(embryos)

    features = {FACTORS: np.array([[factor_values(e.facts)] for e in embryos], np.float32)}
    for (_, moment), encoders in needs.items():
        planes = _other_planes(
            [results[e] for e in embryos], Moment(moment), settings, cache, progress
        )
        for encoder in sorted(encoders):
            own = [[look] if (look := seen.get(Moment(moment))) else [] for seen in looks]
            if encoder == settings.backbone:
                own = [first + others for first, others in zip(own, planes, strict=True)]
            features[f"{moment}.{encoder}"] = stack_views(own, encoder)
    cases = Cases(np.arange(len(embryos)), patients, patients * 0, {}, features, chosen.moments)
    if plan.learns == "grades":
        return _with_grades(cases, embryos)
    labels = np.array([int(bool(label.value)) for label in chosen.labels.values()])
    multiple = np.array([label.multiple_transfer for label in chosen.labels.values()])
    return replace(cases, strata=8 * labels + multiple, targets={OUTCOME: labels})


def _usable(result: Result) -> dict[Moment, PictureAnalysis]:
    return {moment: look for moment, look in result.shown.items() if not look.refusal}


def _other_planes(
    results: Sequence[Result],
    moment: Moment,
    settings: Settings,
    cache: Cache | None,
    progress: Progress,
) -> list[list[PictureAnalysis]]:
    """Further focal planes of the scored picture, as more views to learn from."""
    others = [
        [
            look.picture
            for look in result.looks
            if (main := _usable(result).get(moment)) and not look.refusal and look is not main
            if (look.picture.moment, look.picture.day, look.picture.frame)
            == (moment, main.picture.day, main.picture.frame)
        ][: OTHER_PLANES * (settings.backbone in settings.encoders)]
        for result in results
    ]
    wanted = [(picture, [settings.backbone]) for pictures in others for picture in pictures]
    looks = {look.picture: look for look in look_at(wanted, cache, progress)}
    return [[looks[p] for p in pictures if not looks[p].refusal] for pictures in others]


def stack_views(looks: Sequence[Sequence[PictureAnalysis]], encoder: str) -> Array:
    """Each case's views, repeated up to the most that any has, so that cases weigh the same."""
    views = [
        np.concatenate(
            [own[0].features[encoder], *(look.features[encoder][:2] for look in own[1:])]
        )
        for own in looks
        if own
    ]
    if not views:
        raise UserError("None of the pictures of one of the moments is usable.")
    shape = max(map(len, views)), views[0].shape[1]
    stacked = np.full((len(looks), *shape), np.nan, np.promote_types(views[0].dtype, np.float16))
    for row, own in zip(np.flatnonzero([bool(own) for own in looks]), views, strict=True):
        stacked[row] = np.resize(own, shape)
    return stacked


def patient_numbers(embryos: Sequence[Embryo]) -> Array:
    """Number the patients, joining those who share a picture: it must not span two folds."""
    first: dict[str, int] = {}
    links = [
        (index, first.setdefault(mark, index))
        for index, embryo in enumerate(embryos)
        for mark in (patient_of(embryo), *(p.digest for p in embryo.pictures if p.digest))
    ]
    graph = coo_array((np.ones(len(links)), np.array(links).T), shape=(len(embryos),) * 2)
    return np.asarray(connected_components(graph, directed=False)[1])


def stage_cases(
    found: Sequence[tuple[int, str, PictureAnalysis]], patients: Array, backbone: str
) -> Cases:
    """One case a picture."""
    classes = [stage for stage in STAGES if any(own == stage for _, own, _ in found)]
    if len(classes) < 2:
        raise UserError("Too little to train on: the usable pictures show fewer than two stages.")
    embryos = np.array([index for index, _, _ in found])
    stages = np.array([classes.index(stage) for _, stage, _ in found])
    features = {f"{STAGE}.{backbone}": stack_views([[look] for *_, look in found], backbone)}
    return Cases(
        embryos, patients[embryos], stages, {STAGE: stages}, features, [], {STAGE: classes}
    )


def _with_grades(cases: Cases, embryos: Sequence[Embryo]) -> Cases:
    """Keep each part that has two or more grades with enough embryos to learn from."""
    grades = [grades_of(embryo) for embryo in embryos]
    classes, targets = {}, {}
    for part in dict.fromkeys(part for own in grades for part in own):
        given = [own.get(part, "") for own in grades]
        common = sorted(grade for grade in set(given) if grade and given.count(grade) >= FEWEST)
        if len(common) > 1:
            classes[part] = common
            targets[part] = np.array([common.index(g) if g in common else UNKNOWN for g in given])
    if not targets:
        raise UserError(f"Too little to train on: two grades need {FEWEST} embryos each.")
    return replace(cases, strata=next(iter(targets.values())), targets=targets, classes=classes)
