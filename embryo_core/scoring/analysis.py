"""Decode, inspect and embed pictures, on every core, and never twice where there is a cache."""

import threading
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Protocol

from embryo_core.common.arrays import Array
from embryo_core.common.errors import UnusablePictureError
from embryo_core.common.files import digest_of
from embryo_core.common.parallel import in_parallel
from embryo_core.common.progress import READING, Progress, unwatched
from embryo_core.imaging.checks import Inspection, PictureFault, inspect
from embryo_core.imaging.focus import sharpness
from embryo_core.imaging.locate import Circle
from embryo_core.imaging.preprocessing import DEFAULT_PREPROCESSING, Preprocessing
from embryo_core.intake.media.pictures import decode
from embryo_core.models.encoders import DEFAULT_ENCODER, ENCODERS, LocatedEmbryo
from embryo_core.models.picture_check import (
    CHEAPEST_CHECKED_ENCODER,
    CHECKED_ENCODERS,
    picture_check,
)
from embryo_core.models.still_stages import stage_probabilities
from embryo_core.records.embryo import Picture
from embryo_core.records.words import Moment, Stage

# An inspection is hundreds of tiny steps. Two at once lose more time in handing the interpreter's
# lock to and fro than they gain, so workers take turns at it, and decode and embed meanwhile.
_turn_to_inspect = threading.Lock()


class PictureRequest(NamedTuple):
    """A picture, and the encoders to run on it. With none, it is only inspected."""

    picture: Picture
    encoders: Collection[str] = ()
    preprocessing: Preprocessing = DEFAULT_PREPROCESSING
    earlier: "PictureAnalysis | None" = None
    """Of the same picture and preprocessing. What it holds is not computed again."""
    with_sharpness: bool = False


@dataclass(eq=False)
class PictureAnalysis:
    """What is known of one picture under one preprocessing."""

    picture: Picture
    preprocessing: Preprocessing
    inspection: Inspection | None = None
    """None until the file has been read."""
    features: dict[str, Array] = field(default_factory=dict)
    """For each encoder, [views, features]."""
    fault: PictureFault | None = None
    """Why it gets no score."""
    read_error: str = ""
    """For an unreadable file, what its reader said."""
    stages: dict[Stage, float] = field(default_factory=dict)
    """How likely a human embryo is to be at each. Only the default encoder tells."""
    shows: Moment | None = None
    """For a human embryo, the moment that it looks like."""

    @property
    def is_usable(self) -> bool:
        return self.fault is None

    @property
    def circle(self) -> Circle | None:
        """Where the embryo is, unless the picture was refused."""
        return self.inspection.circle if self.inspection and self.is_usable else None

    def for_scoring(self, encoder: str) -> Array:
        """[features]: the mean over the encoder's scoring views, as a head is fed it."""
        return self.features[encoder][: ENCODERS[encoder].scoring_views].mean(0, dtype="float32")


class AnalysisCache(Protocol):
    def load_analysis(self, analysis: PictureAnalysis, encoders: Iterable[str]) -> None:
        """Fill in its inspection and features, as far as they are kept."""

    def save_analyses(self, analyses: Sequence[PictureAnalysis]) -> None: ...


class _Work(NamedTuple):
    analysis: PictureAnalysis
    missing_views: dict[str, int]
    """For each encoder that is still to run, how many views it is to give."""
    with_sharpness: bool

    @property
    def is_left(self) -> bool:
        inspection = self.analysis.inspection
        if inspection is None:
            return True
        lacks_sharpness = self.with_sharpness and inspection.sharpness is None
        return inspection.fault is None and bool(self.missing_views or lacks_sharpness)


def analyse(
    requests: Sequence[PictureRequest],
    cache: AnalysisCache | None = None,
    progress: Progress = unwatched,
    training: bool = False,
) -> list[PictureAnalysis]:
    """One analysis for each request. With `training`, encoders give their training views."""
    every_work = [_from_cache(request, cache, training) for request in requests]
    left = [work for work in every_work if work.is_left]
    for encoder in {encoder for work in left for encoder in work.missing_views}:
        ENCODERS[encoder].prepare(progress)
    for done, _ in enumerate(in_parallel(_do, left), 1):
        progress(READING, done, len(left))
    if cache and left:
        cache.save_analyses([work.analysis for work in left if work.analysis.inspection])
    for work in every_work:
        _judge(work.analysis)
    return [work.analysis for work in every_work]


def is_cached(request: PictureRequest, cache: AnalysisCache) -> bool:
    """Whether scoring the picture would need no decoding or embedding."""
    return not _from_cache(request, cache, training=False).is_left


def _from_cache(request: PictureRequest, cache: AnalysisCache | None, training: bool) -> _Work:
    analysis = PictureAnalysis(request.picture, request.preprocessing)
    encoders = _with_check(request.encoders)
    if request.earlier:
        analysis.inspection = request.earlier.inspection
        analysis.features = dict(request.earlier.features)
    if cache:
        cache.load_analysis(analysis, encoders)
    missing_views = {}
    for name in encoders:
        views = ENCODERS[name].training_views if training else ENCODERS[name].scoring_views
        if len(analysis.features.get(name, ())) < views:
            missing_views[name] = views
    return _Work(analysis, missing_views, request.with_sharpness)


def _with_check(encoders: Collection[str]) -> list[str]:
    """Whatever is to be scored also needs an encoder that can tell an embryo from other things."""
    names = sorted(encoders)
    if names and not any(name in CHECKED_ENCODERS for name in names):
        names.append(CHEAPEST_CHECKED_ENCODER)
    return names


def _do(work: _Work) -> None:
    analysis = work.analysis
    try:
        data = analysis.picture.file.read()
    except UnusablePictureError as error:
        # The file may only be locked for now, so this is not kept as its inspection.
        analysis.fault, analysis.read_error = PictureFault.UNREADABLE, str(error)
        return
    analysis.picture.digest = analysis.picture.digest or digest_of(data)
    try:
        _inspect_and_encode(work, data)
    except UnusablePictureError as error:
        analysis.inspection = Inspection(fault=PictureFault.UNREADABLE, read_error=str(error))


def _inspect_and_encode(work: _Work, data: bytes) -> None:
    analysis, preprocessing = work.analysis, work.analysis.preprocessing
    grey = decode(data, preprocessing.working_side)
    if analysis.inspection is None:
        drawn = Circle(*analysis.picture.outline) if analysis.picture.outline else None
        with _turn_to_inspect:
            analysis.inspection = inspect(grey, preprocessing, drawn)
    if circle := analysis.inspection.circle:
        if work.with_sharpness:
            analysis.inspection = replace(analysis.inspection, sharpness=sharpness(grey, circle))
        embryo = LocatedEmbryo(data, grey, circle, preprocessing)
        for encoder, views in work.missing_views.items():
            analysis.features[encoder] = ENCODERS[encoder].encode(embryo, views)


def _judge(analysis: PictureAnalysis) -> None:
    """Take over the inspection's fault or, if it found none, ask the picture check."""
    if analysis.fault is None and analysis.inspection:
        analysis.fault = analysis.inspection.fault
        analysis.read_error = analysis.inspection.read_error
    encoder = next((name for name in CHECKED_ENCODERS if name in analysis.features), None)
    if encoder is None or analysis.fault:
        return
    if not picture_check(encoder, analysis.preprocessing).is_embryo(analysis.for_scoring(encoder)):
        analysis.fault = PictureFault.NOT_AN_EMBRYO
    elif DEFAULT_ENCODER in analysis.features and analysis.preprocessing == DEFAULT_PREPROCESSING:
        embedding = analysis.for_scoring(DEFAULT_ENCODER)
        analysis.stages = stage_probabilities(embedding, analysis.preprocessing)
