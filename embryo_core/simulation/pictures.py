"""A simulated embryo's stills and time-lapse. Each picture is drawn only when it is read."""

import io

import numpy as np

from embryo_core.common.files import File
from embryo_core.records.embryo import Picture
from embryo_core.records.events import Event, Source
from embryo_core.records.frames import Frame
from embryo_core.records.time_lapse import PAPER_OFFSETS, ClockSource, TimeLapse
from embryo_core.records.words import Moment
from embryo_core.simulation.drawing import Traits, draw
from embryo_core.simulation.traits import BLASTOCYST_DAY, LAST_HOUR, hours_of

FIRST_HOUR = 16


def stills(name: str, traits: Traits) -> list[Picture]:
    """One of each moment."""
    pictures = []
    for moment in PAPER_OFFSETS:
        file = _drawn(f"{name}_{moment}.jpg", traits, hours_of(moment, traits.timings))
        day = BLASTOCYST_DAY if moment is Moment.BLASTOCYST else None
        pictures.append(Picture(file, moment, stated=True, day=day))
    return pictures


def recording(name: str, traits: Traits, hours: list[float]) -> TimeLapse:
    """A time-lapse with a frame at each of the hours."""
    frames = [
        Frame.of_picture(
            number, frame_hours, _drawn(f"{name}/frame{number}.jpg", traits, frame_hours)
        )
        for number, frame_hours in enumerate(hours, 1)
    ]
    return TimeLapse(name, frames, clock=ClockSource.SIMULATION)


def annotated_recording(name: str, traits: Traits, hours: list[float]) -> TimeLapse:
    """It comes with its true phases."""
    time_lapse = recording(name, traits, hours)
    for event, begins in ({"tPNa": hours[0]} | traits.timings).items():
        first = next(frame for frame in time_lapse.frames if (frame.hours or 0) >= begins)
        time_lapse.events[event] = Event(first.number, source=Source.SHEET)
    return time_lapse


def hours_apart(every: float) -> list[float]:
    """From the first hour up to and with the last."""
    return np.arange(FIRST_HOUR, LAST_HOUR + 0.01, every).round(2).tolist()


def _drawn(name: str, traits: Traits, hours: float) -> File:
    return File(name, lambda: io.BytesIO(draw(traits, hours)))
