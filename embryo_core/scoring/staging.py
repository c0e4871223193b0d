"""Which moment a still of a human embryo is scored as: the one that it shows, unless stated."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

from embryo_core.common.progress import Progress
from embryo_core.imaging.focus import AS_SHARP_APART, sharpest_plane
from embryo_core.imaging.preprocessing import DEFAULT_PREPROCESSING
from embryo_core.models.encoders import DEFAULT_ENCODER
from embryo_core.models.inputs import Framing
from embryo_core.models.still_stages import MOMENT_OF_STAGE
from embryo_core.records.embryo import Embryo, Picture, best_first
from embryo_core.records.grades import has_blastocyst_grade
from embryo_core.records.words import Moment, Species, Stage
from embryo_core.scoring.analysis import AnalysisCache, PictureAnalysis, PictureRequest, analyse
from embryo_core.scoring.given_facts import given_facts

# How much likelier a picture is to show the moment that it is filed under than any other one:
# where somebody gave its moment, its day or a blastocyst's grade, and where nobody did.
EXPECTED_ODDS = 20
ASSUMED_ODDS = 4

LearnedStages = Mapping[Moment, Collection[Moment]]
"""For each moment, the stages that its model has learned."""


@dataclass
class Staged:
    """The stills of a chunk whose stage has been looked at."""

    stills: dict[Picture, Picture] = field(default_factory=dict)
    """Each still that is scored as another moment than its own, with a copy of that moment."""
    shows: dict[Picture, Moment] = field(default_factory=dict)
    analyses: dict[tuple[Picture, str], PictureAnalysis] = field(default_factory=dict)
    """These two are by the copy, where there is one. An analysis is by its preprocessing too."""


def stage_stills(
    embryos: Sequence[Embryo],
    wanted: Mapping[Framing, Collection[str]],
    cache: AnalysisCache | None,
    progress: Progress,
    training: bool,
    learned: LearnedStages | None,
) -> Staged:
    """Look at the best usable plane of each sitting, and let the others follow it.

    `wanted` is the encoders for each picture of a human embryo.
    """
    staged = Staged(analyses=_find_sharpest(embryos, cache, progress))
    if not any(wanted.values()):
        return staged
    humans = [embryo for embryo in embryos if embryo.species_or_human is Species.HUMAN]
    waiting = [(embryo, planes) for embryo in humans for planes in _sittings(embryo)]
    if learned is None:
        # Training only asks what its pictures show, where nobody has said.
        moments = {framing.moment for framing in wanted}
        waiting = [
            (embryo, planes)
            for embryo, planes in waiting
            if planes[0].moment in moments and not planes[0].stated
        ]
    choice = 0
    while waiting:
        requests = [_staging_request(planes[choice], wanted, staged) for _, planes in waiting]
        analyses = analyse(requests, cache, progress, training)
        unsettled = []
        for (embryo, planes), analysis in zip(waiting, analyses, strict=True):
            staged.analyses[analysis.picture, DEFAULT_PREPROCESSING.name] = analysis
            if analysis.stages:
                shown = shown_moment(analysis.stages, analysis.picture, embryo)
                _file_under(shown, planes, staged, learned)
            elif planes[choice + 1 :]:
                unsettled.append((embryo, planes))
        waiting, choice = unsettled, choice + 1
    return staged


def _find_sharpest(
    embryos: Sequence[Embryo], cache: AnalysisCache | None, progress: Progress
) -> dict[tuple[Picture, str], PictureAnalysis]:
    """Mark the sharpest plane of each sitting. Returns the inspections that this took."""
    with_planes = (embryo for embryo in embryos if any(still.plane for still in embryo.pictures))
    stacks = [planes for embryo in with_planes for planes in _sittings(embryo) if len(planes) > 1]
    stills = [still for planes in stacks for still in planes]
    requests = [PictureRequest(still, with_sharpness=True) for still in stills]
    analyses = analyse(requests, cache, progress)
    sharpness = {each.picture: each.inspection.sharpness for each in analyses if each.inspection}
    for planes in stacks:
        by_plane = {still.plane or 0: sharpness.get(still) or 0 for still in planes}
        sharpest = sharpest_plane(by_plane, AS_SHARP_APART)
        for still in planes:
            still.is_sharpest = still.plane == sharpest
    return {(each.picture, DEFAULT_PREPROCESSING.name): each for each in analyses}


def _staging_request(
    still: Picture, wanted: Mapping[Framing, Collection[str]], staged: Staged
) -> PictureRequest:
    """With all that it will most likely need, so that it is decoded once."""
    encoders = {DEFAULT_ENCODER}
    for framing, of_framing in wanted.items():
        if (framing.moment, framing.preprocessing) == (still.moment, DEFAULT_PREPROCESSING.name):
            encoders.update(of_framing)
    earlier = staged.analyses.get((still, DEFAULT_PREPROCESSING.name))
    return PictureRequest(still, encoders, earlier=earlier)


def _file_under(
    shown: Moment, planes: list[Picture], staged: Staged, learned: LearnedStages | None
) -> None:
    """A person's word stands. Otherwise a model keeps only the stages that it has learned."""
    for still in planes:
        scored = still
        if learned and not still.stated and shown not in (still.moment, *learned[still.moment]):
            scored = staged.stills[still] = replace(still, moment=shown)
            if analysis := staged.analyses.pop((still, DEFAULT_PREPROCESSING.name), None):
                staged.analyses[scored, DEFAULT_PREPROCESSING.name] = analysis
        staged.shows[scored] = shown


def _sittings(embryo: Embryo) -> list[list[Picture]]:
    """Its stills, with the focal planes that were taken together as one list, best first."""
    together: dict[object, list[Picture]] = {}
    for still in best_first(embryo.pictures):
        when = still.moment, still.stated, still.day, still.frame, still.arrival
        together.setdefault(still if still.plane is None else when, []).append(still)
    return list(together.values())


def shown_moment(probabilities: Mapping[Stage, float], still: Picture, embryo: Embryo) -> Moment:
    """The likeliest, given what the stage layer saw and what people have said."""
    is_graded = has_blastocyst_grade(given_facts(embryo))
    odds = dict.fromkeys(Moment, 0.0)
    for stage, probability in probabilities.items():
        odds[MOMENT_OF_STAGE[stage]] += probability
    odds[still.moment] *= EXPECTED_ODDS if still.is_timed or is_graded else ASSUMED_ODDS
    return max(odds, key=odds.__getitem__)
