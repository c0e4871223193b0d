"""Read a time-lapse for its clock and its events.

`tracking` follows the embryo and reads the stamps, `clock` makes hours of those, and `search`
finds the events.
"""

from dataclasses import dataclass, replace

from embryo_core.common.errors import UnusablePictureError
from embryo_core.common.progress import Progress
from embryo_core.imaging.preprocessing import PREPROCESSINGS
from embryo_core.intake.media.stamped_clock import steady_hours
from embryo_core.models.bundle import Model
from embryo_core.models.encoders import ENCODERS
from embryo_core.records.events import Event
from embryo_core.records.time_lapse import ClockSource, TimeLapse
from embryo_core.time_lapse.tracking import follow


@dataclass(frozen=True)
class Detection:
    """What a stage model and the frames' own stamps say of a recording."""

    stamped_hours: dict[int, float]
    """For some frames, if the recording had no clock and its stamps could be read."""
    events: dict[str, Event]


def detect(recording: TimeLapse, stage_model: Model, progress: Progress) -> Detection:
    """Find the events, and the clock if it is stamped. The recording is left as it was."""
    # The search needs SciPy, which is slow to import and of no use to those who score stills.
    from embryo_core.time_lapse.search import find_events

    (stage_input,) = stage_model.picture_inputs
    ENCODERS[stage_input.encoder].prepare(progress)
    recording = replace(recording, frames=[replace(frame) for frame in recording.frames])
    stamped_hours: dict[int, float] = {}
    try:
        track = follow(recording, PREPROCESSINGS[stage_input.preprocessing])
        stamped_hours = steady_hours(track.stamps)
        if stamped_hours:
            recording.set_hours(stamped_hours, ClockSource.STAMPS)
        events = find_events(recording, track.frames, stage_model) if len(track.frames) > 1 else {}
    except UnusablePictureError:
        events = {}
    return Detection(stamped_hours, events)
