"""Read a time-lapse for its clock and its events.

`tracking` follows the embryo and reads the stamps, `classifying` shows frames to the stage
model, and `search` finds the events.
"""

from dataclasses import dataclass

from embryo_core.imaging.preprocessing import PREPROCESSINGS
from embryo_core.intake.media.stamped_clock import steady_hours
from embryo_core.models.bundle import Model
from embryo_core.records.events import Event
from embryo_core.records.time_lapse import ClockSource, TimeLapse
from embryo_core.time_lapse.classifying import classify
from embryo_core.time_lapse.findings import FrameFindings
from embryo_core.time_lapse.search import find_events
from embryo_core.time_lapse.tracking import Track, TrackedFrame, follow, followed_frames


@dataclass(frozen=True)
class Detection:
    """What a stage model and the frames' own stamps say of a recording."""

    stamped_hours: dict[int, float]
    """For some frames, if the recording had no clock and its stamps could be read."""
    events: dict[str, Event]


def detect(recording: TimeLapse, stage_model: Model, findings: FrameFindings) -> Detection:
    """Find the events, and the clock if it is stamped. The recording is left as it was.

    Only the frames that `findings` lacks are read, and they are added to it.
    """
    (stage_input,) = stage_model.picture_inputs
    preprocessing = PREPROCESSINGS[stage_input.preprocessing]
    findings.track = track = follow(recording, preprocessing, findings.track)
    stamped_hours = _stamped_hours(recording, track)
    if stamped_hours:
        recording = recording.copy()
        recording.set_hours(stamped_hours, ClockSource.STAMPS)
    sightings = zip(followed_frames(recording), track.sightings, strict=True)
    tracked = [TrackedFrame(frame, sighting) for frame, sighting in sightings if sighting]
    classified = classify(recording, tracked, stage_model, findings.classified)
    events = find_events(recording, tracked, classified, stage_model.head.classes)
    return Detection(stamped_hours, events)


def _stamped_hours(recording: TimeLapse, track: Track) -> dict[int, float]:
    if recording.clock:
        return {}
    numbers = [frame.number for frame in followed_frames(recording)]
    return steady_hours(dict(zip(numbers, track.stamps, strict=True)))
