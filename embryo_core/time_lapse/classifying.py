"""Show some of a recording's frames to the stage model. That is the slow part of finding events.

Which frames depends only on how many there are, so neither growth nor a new clock asks for an old
frame that was not classified before.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from embryo_core.common.errors import UnusablePictureError
from embryo_core.common.parallel import in_parallel
from embryo_core.imaging.preprocessing import PREPROCESSINGS
from embryo_core.intake.media.recordings import Pixels, read_frames
from embryo_core.models.bundle import Model
from embryo_core.models.encoders import ENCODERS, LocatedEmbryo
from embryo_core.models.picture_check import picture_check
from embryo_core.records.frames import Frame
from embryo_core.records.time_lapse import TimeLapse
from embryo_core.time_lapse.tracking import TrackedFrame, thinned

# Of more frames than this, at most every second one is classified,
MOST_IF_ALL = 120
# and no more than so many.
MOST_CLASSIFIED = 200


class Classification(NamedTuple):
    """A frame as the stage model saw it."""

    probabilities: list[float]
    """[classes]."""
    passes_check: bool
    """Whether the picture check takes it for an embryo."""


def classify(
    recording: TimeLapse,
    tracked: Sequence[TrackedFrame],
    model: Model,
    known: dict[str, Classification],
) -> dict[int, Classification]:
    """By index among the tracked frames, in order. `known` is brought up to date."""
    keys = {index: _key(recording, tracked, index) for index in _chosen_indices(len(tracked))}
    for key in known.keys() - keys.values():
        del known[key]
    missing = {key: tracked[index] for index, key in keys.items() if key not in known}
    known.update(_classified(recording, missing, model))
    return {index: known[key] for index, key in keys.items() if key in known}


def _chosen_indices(count: int) -> list[int]:
    """A grid from the first frame, and the last frame too."""
    grid = thinned(range(0, count, 1 if count <= MOST_IF_ALL else 2), MOST_CLASSIFIED)
    return sorted({*grid, count - 1}) if count else []


def _key(recording: TimeLapse, tracked: Sequence[TrackedFrame], index: int) -> str:
    """With the index, since the frames of a recording that is not stored have no content yet."""
    frame, circle = tracked[index].frame, tracked[index].sighting.circle
    return f"{index}/{frame.middle.content}/{circle.x},{circle.y},{circle.radius}"


def _classified(
    recording: TimeLapse, frames: Mapping[str, TrackedFrame], model: Model
) -> dict[str, Classification]:
    (stage_input,) = model.picture_inputs
    encoder = ENCODERS[stage_input.encoder]
    preprocessing = PREPROCESSINGS[stage_input.preprocessing]
    key_of = {tracked.frame.number: key for key, tracked in frames.items()}

    def classify_one(job: tuple[Frame, Pixels]) -> tuple[str, Classification] | None:
        frame, pixels = job
        key = key_of[frame.number]
        try:
            grey = pixels(preprocessing.working_side)
        except UnusablePictureError:
            return None
        embryo = LocatedEmbryo(b"", grey, frames[key].sighting.circle, preprocessing)
        features = encoder.encode(embryo, views=1)
        probabilities = model.run({stage_input: features})[0].tolist()
        passes_check = picture_check(encoder.name, preprocessing).is_embryo(features[0])
        return key, Classification(probabilities, passes_check)

    return dict(filter(None, in_parallel(classify_one, read_frames(recording, set(key_of)))))
