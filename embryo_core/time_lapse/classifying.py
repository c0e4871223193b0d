"""Show some of a recording's frames to the stage model. That is the slow part of finding events."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from embryo_core.common.arrays import Array
from embryo_core.common.parallel import in_parallel
from embryo_core.imaging.locate import Circle
from embryo_core.imaging.preprocessing import PREPROCESSINGS
from embryo_core.intake.media.recordings import Pixels, read_frames
from embryo_core.models.bundle import Model
from embryo_core.models.encoders import ENCODERS, LocatedEmbryo
from embryo_core.models.picture_check import picture_check
from embryo_core.records.frames import Frame
from embryo_core.records.time_lapse import TimeLapse
from embryo_core.time_lapse.evidence import phase_likelihoods
from embryo_core.time_lapse.measures import inner_detail
from embryo_core.time_lapse.tracking import (
    CIRCLES_AN_OUTLINE,
    FEW_FRAMES,
    LOCATE_EVERY,
    TrackedFrame,
    median_circle,
)


@dataclass(frozen=True)
class ClassifiedFrame:
    """A frame that shows an embryo, as the stage model saw it."""

    index: int
    """Among the tracked frames."""
    probabilities: Array
    """[classes]."""
    inner_detail: float


class FrameClassifier:
    """Classifies one recording's tracked frames as they are asked for, and keeps the results."""

    def __init__(self, recording: TimeLapse, tracked: list[TrackedFrame], model: Model) -> None:
        self.classified: dict[int, ClassifiedFrame] = {}
        self.classes = model.head.classes
        self._recording = recording
        self._tracked = tracked
        self._index_of = {each.frame.number: index for index, each in enumerate(tracked)}
        self._model = model
        (self._input,) = model.picture_inputs
        self._encoder = ENCODERS[self._input.encoder]
        self._preprocessing = PREPROCESSINGS[self._input.preprocessing]

    def classify(self, indices: Iterable[int]) -> None:
        """Add the frames at those indices to `classified`, but for any that show no embryo."""
        missing = set(indices) - self.classified.keys()
        numbers = {self._tracked[index].frame.number for index in missing}
        for frame in in_parallel(self._classify_one, read_frames(self._recording, numbers)):
            if frame is not None:
                self.classified[frame.index] = frame

    def likelihoods(self, hours: Array) -> Array:
        """Log-likelihoods [frames, phases] at each of [frames] hours, by interpolation."""
        indices = sorted(self.classified)
        probabilities = np.array([self.classified[index].probabilities for index in indices])
        known = phase_likelihoods(probabilities, self.classes)
        return np.column_stack([np.interp(hours, hours[indices], column) for column in known.T])

    def _classify_one(self, job: tuple[Frame, Pixels]) -> ClassifiedFrame | None:
        frame, pixels = job
        index = self._index_of[frame.number]
        grey = pixels(self._preprocessing.working_side)
        circle = self._outline(index, grey)
        embryo = LocatedEmbryo(b"", grey, circle, self._preprocessing)
        features = self._encoder.encode(embryo, views=1)
        if not picture_check(self._encoder.name, self._preprocessing).is_embryo(features[0]):
            return None
        probabilities = self._model.run({self._input: features})[0]
        return ClassifiedFrame(index, probabilities, inner_detail(grey, circle))

    def _outline(self, index: int, grey: Array) -> Circle:
        """In a dense recording outlines lag, so the frame's own is joined by later frames'."""
        if len(self._tracked) <= FEW_FRAMES:
            return self._tracked[index].circle
        end = index + CIRCLES_AN_OUTLINE * LOCATE_EVERY
        later = self._tracked[index + LOCATE_EVERY : end : LOCATE_EVERY]
        located = self._preprocessing.locate(grey)[0]
        return median_circle([located, *(tracked.circle for tracked in later)])
