"""Pictures of a known stage: stills of a stated moment, and frames near events that people gave."""

import math
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from embryo_core.common.progress import READING, Progress
from embryo_core.imaging.preprocessing import PREPROCESSINGS
from embryo_core.models.inputs import ModelInput
from embryo_core.records.embryo import Embryo, Picture
from embryo_core.records.events import Source
from embryo_core.records.words import Stage
from embryo_core.scoring.analysis import AnalysisCache, PictureAnalysis, PictureRequest, analyse
from embryo_core.time_lapse.moments import frame_pictures


class Phase(NamedTuple):
    """What an event says of the frames around it."""

    stage: Stage
    """The one that the event begins."""
    lasts: float
    """For how many hours that safely holds, if the next event is unknown."""
    before: Stage | None = None
    """The stage that the event ends, where that is certain."""


PHASES = {
    "tPB2": Phase(Stage.NO_PN, lasts=1),
    "tPNa": Phase(Stage.PN, lasts=8),
    "tPNf": Phase(Stage.NO_PN, lasts=1, before=Stage.PN),
    "t2": Phase(Stage.TWO_CELL, lasts=4),
    "t3": Phase(Stage.FOUR_CELL, lasts=0),
    "t4": Phase(Stage.FOUR_CELL, lasts=5),
    "t5": Phase(Stage.EIGHT_CELL, lasts=0),
    "t6": Phase(Stage.EIGHT_CELL, lasts=0),
    "t7": Phase(Stage.EIGHT_CELL, lasts=0),
    "t8": Phase(Stage.EIGHT_CELL, lasts=5),
    "t9": Phase(Stage.SIXTEEN_CELL, lasts=5, before=Stage.EIGHT_CELL),
    "tM": Phase(Stage.MORULA, lasts=3),
    "tSB": Phase(Stage.EARLY_BLASTOCYST, lasts=3, before=Stage.MORULA),
    "tB": Phase(Stage.BLASTOCYST, lasts=4),
    "tEB": Phase(Stage.BLASTOCYST, lasts=4),
}
# Frames between so many hours before an event show the stage that it ends.
LEAST_HOURS_BEFORE = 0.5
MOST_HOURS_BEFORE = 3
# Assumed of a recording that has no clock.
FRAMES_AN_HOUR = 4
FRAMES_A_STAGE = 6
# So many embryos' frames are held in memory at once.
EMBRYOS_AT_ONCE = 32


class LabelledPicture(NamedTuple):
    stage: Stage
    picture: Picture


class LabelledAnalysis(NamedTuple):
    embryo_index: int
    """The embryo's place in the list that was given."""
    stage: Stage
    analysis: PictureAnalysis


def stages_of(embryo: Embryo) -> set[Stage]:
    """Those that it has a labelled still or frame of."""
    return {*_stills(embryo), *frame_stages(embryo).values()}


def frame_stages(embryo: Embryo) -> dict[int, Stage]:
    """The stage of each frame that the given events leave in no doubt, by frame number."""
    recording = embryo.time_lapse
    if recording is None:
        return {}
    given = _given_frames(embryo)
    # A table of phases lists every event, so each stage lasts until the next begins.
    has_table = any(event.source is Source.SHEET for event in recording.events.values())
    hours = {
        frame.number: frame.number / FRAMES_AN_HOUR if frame.hours is None else frame.hours
        for frame in recording.frames
    }
    stages = {}
    for event, start in given.items():
        phase = PHASES[event]
        end = min((frame for frame in given.values() if frame > start), default=math.inf)
        lasts = math.inf if has_table and end < math.inf else phase.lasts
        began = hours.get(start, start / FRAMES_AN_HOUR)
        for number, frame_hours in hours.items():
            if start <= number < end and frame_hours - began <= lasts:
                stages[number] = phase.stage
            elif phase.before and LEAST_HOURS_BEFORE <= began - frame_hours <= MOST_HOURS_BEFORE:
                stages.setdefault(number, phase.before)
    return stages


def labelled_pictures(embryo: Embryo) -> list[LabelledPicture]:
    """One still of each stated moment, and a few frames of each stage."""
    labelled = [LabelledPicture(stage, picture) for stage, picture in _stills(embryo).items()]
    stages = frame_stages(embryo)
    if embryo.time_lapse is None or not stages:
        return labelled
    numbers = []
    for stage in Stage:
        numbers += thinned([number for number in stages if stages[number] is stage])
    frames = frame_pictures(embryo.time_lapse, numbers)
    for number in numbers:
        if number in frames:
            labelled.append(LabelledPicture(stages[number], frames[number]))
    return labelled


def thinned(numbers: Collection[int]) -> list[int]:
    """A few of the frame numbers, spread evenly, since neighbouring frames teach the same thing.

    >>> thinned(range(11))
    [0, 2, 4, 6, 8, 10]
    """
    ordered = sorted(numbers)
    places = np.linspace(0, len(ordered) - 1, min(len(ordered), FRAMES_A_STAGE))
    return [ordered[place] for place in places.round().astype(int)]


def labelled_analyses(
    embryos: Sequence[Embryo],
    model_input: ModelInput,
    cache: AnalysisCache | None,
    progress: Progress,
    stages: Collection[Stage],
) -> list[LabelledAnalysis]:
    """Each usable picture of one of the stages, embedded for the input."""
    found = []
    for start in range(0, len(embryos), EMBRYOS_AT_ONCE):
        progress(READING, start, len(embryos))
        pictures = {}
        for index, embryo in enumerate(embryos[start : start + EMBRYOS_AT_ONCE], start):
            labelled = labelled_pictures(embryo)
            pictures[index] = [picture for picture in labelled if picture.stage in stages]
        found += analyse_labelled(pictures, model_input, cache)
    return found


def analyse_labelled(
    pictures: dict[int, list[LabelledPicture]],
    model_input: ModelInput,
    cache: AnalysisCache | None = None,
) -> list[LabelledAnalysis]:
    """Embed the pictures of each embryo index with their training views, and keep the usable."""
    preprocessing = PREPROCESSINGS[model_input.preprocessing]
    owned = [(index, labelled) for index in pictures for labelled in pictures[index]]
    requests = [
        PictureRequest(labelled.picture, [model_input.encoder], preprocessing)
        for _, labelled in owned
    ]
    analyses = analyse(requests, cache, training=True)
    return [
        LabelledAnalysis(index, labelled.stage, analysis)
        for (index, labelled), analysis in zip(owned, analyses, strict=True)
        if analysis.is_usable
    ]


def _stills(embryo: Embryo) -> dict[Stage, Picture]:
    """The first still of each moment that somebody stated."""
    return {
        Stage(picture.moment): picture for picture in reversed(embryo.pictures) if picture.is_timed
    }


def _given_frames(embryo: Embryo) -> dict[str, int]:
    """Detected events label nothing: a model must not learn from its own guesses."""
    events = embryo.events
    frames = {}
    for name in PHASES:
        event = events.get(name)
        if event and event.frame is not None and event.source is not Source.DETECTED:
            frames[name] = event.frame
    return frames
