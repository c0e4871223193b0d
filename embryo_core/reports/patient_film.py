"""An embryo's time-lapse as a short MP4, for the patient's phone."""

import io
import tempfile
from collections import Counter
from collections.abc import Collection, Iterator
from functools import cache
from pathlib import Path

import av
import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont
from pymupdf_fonts import myfont

from embryo_core.common.arrays import Array
from embryo_core.common.errors import UnusablePictureError, UserError
from embryo_core.imaging import crop
from embryo_core.imaging.locate import Circle, locate
from embryo_core.intake.media.recordings import read_frames
from embryo_core.records.frames import Frame
from embryo_core.records.time_lapse import TimeLapse
from embryo_core.reports.film_frames import brightened

SIDE = 720
FRAMES_A_SECOND = 25
SECONDS_PLAYED = 23
SECONDS_HELD_AT_END = 2
ENCODING = {"crf": "23", "preset": "veryfast", "profile": "main"}
FRAMES_SEARCHED = 16
# In radii of the embryo, with room for its zona and for hatching.
MARGIN = 1.5
# Incubators print ids and times along the edges. This share of the height and width is never shown.
EDGE = 0.07
SIMULATED_MARK = "Simulated: not a real embryo"
MARK_COLOUR = "#e69f00"
TEXT_SIZE = 30
TEXT_MARGIN = 16


def patient_film(recording: TimeLapse, simulated: bool) -> bytes:
    """H.264, of a round window on the embryo, with its day and hour if there is a clock."""
    with tempfile.TemporaryDirectory() as folder:
        # To put the index first, FFmpeg opens the file again by name, so it cannot be in memory.
        path = Path(folder, "film.mp4")
        with av.open(str(path), "w", options={"movflags": "+faststart"}) as container:
            stream = container.add_stream("libx264", FRAMES_A_SECOND, options=ENCODING)
            stream.width, stream.height, stream.pix_fmt = SIDE, SIDE, "yuv420p"
            for tick, picture in enumerate(_pictures(recording, simulated)):
                picture.pts = tick
                container.mux(stream.encode(picture))
            container.mux(stream.encode())
        return path.read_bytes()


def _pictures(recording: TimeLapse, simulated: bool) -> Iterator[av.VideoFrame]:
    """One for each tick of the film. A frame that cannot be read gives its time to the next."""
    window = _window(recording)
    ticks = Counter(_frame_at_each_tick(recording))
    shown = 0
    for frame, grey in _readable(recording, ticks):
        image = _captioned(_through(window, grey), frame.hours, simulated)
        picture = av.VideoFrame.from_ndarray(np.asarray(image), "rgb24").reformat(format="yuv420p")
        due = sum(count for number, count in ticks.items() if number <= frame.number)
        yield from [picture] * (due - shown)
        shown = due
    if not shown:
        raise UserError("No frame of this time-lapse can be read.")
    yield from [picture] * (ticks.total() - shown + SECONDS_HELD_AT_END * FRAMES_A_SECOND)


def _frame_at_each_tick(recording: TimeLapse) -> list[int]:
    """Time passes evenly, even where the incubator changed its pace."""
    frames = recording.frames
    hours = [frame.hours for frame in frames if frame.hours is not None]
    places = np.arange(len(frames))
    times = np.array(hours) if len(hours) == len(frames) else places
    ticks = np.linspace(times[0], times[-1], SECONDS_PLAYED * FRAMES_A_SECOND)
    return [frames[round(place)].number for place in np.interp(ticks, times, places)]


def _readable(recording: TimeLapse, numbers: Collection[int]) -> Iterator[tuple[Frame, Array]]:
    for frame, pixels in read_frames(recording, numbers):
        try:
            yield frame, pixels(SIDE)
        except UnusablePictureError:
            continue


def _window(recording: TimeLapse) -> Circle:
    """It holds the embryo wherever that drifts, and stays still."""
    step = max(len(recording.frames) // FRAMES_SEARCHED, 1)
    searched = {frame.number for frame in recording.frames[::-step]}
    found = [locate(grey)[0] for _, grey in _readable(recording, searched)]
    if not found:
        raise UserError("No frame of this time-lapse can be read.")
    x, y = np.median([(circle.x, circle.y) for circle in found], axis=0)
    reach = max(np.hypot(each.x - x, each.y - y) + MARGIN * each.radius for each in found)
    return Circle(float(x), float(y), float(reach))


def _through(window: Circle, grey: Array) -> Array:
    """[SIDE, SIDE], and black outside the window and outside the frame's own round middle."""
    height, width = grey.shape
    middle = np.zeros_like(grey)
    axes = round(width * (0.5 - EDGE)), round(height * (0.5 - EDGE))
    cv2.ellipse(middle, (width // 2, height // 2), axes, 0, 0, 360, 255, cv2.FILLED)
    square = crop.cut(brightened(grey) & middle, window, SIDE, 1, beyond=cv2.BORDER_CONSTANT)
    return cv2.multiply(square, _disc(), scale=1 / 255)


@cache
def _disc() -> Array:
    disc = np.zeros((SIDE, SIDE), np.uint8)
    return cv2.circle(disc, (SIDE // 2, SIDE // 2), SIDE // 2, 255, cv2.FILLED, cv2.LINE_AA)


def _captioned(grey: Array, hours: float | None, simulated: bool) -> Image.Image:
    image = Image.fromarray(grey).convert("RGB")
    pen = ImageDraw.Draw(image)
    pen.font = _font()
    left, right, bottom = TEXT_MARGIN, SIDE - TEXT_MARGIN, SIDE - TEXT_MARGIN
    if hours is not None:
        pen.text((left, bottom), f"Day {round(hours / 24)}", anchor="ls")
        pen.text((right, bottom), f"{hours:.0f} h", anchor="rs")
    if simulated:
        pen.rectangle((0, 0, SIDE, TEXT_SIZE + TEXT_MARGIN), MARK_COLOUR)
        pen.text((SIDE // 2, (TEXT_SIZE + TEXT_MARGIN) // 2), SIMULATED_MARK, "black", anchor="mm")
    return image


@cache
def _font() -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(io.BytesIO(myfont("figo")), TEXT_SIZE)
