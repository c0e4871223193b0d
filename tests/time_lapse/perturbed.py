"""The two long public recordings, and what another clinic or a bad day might do to them."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import av
import cv2
import numpy as np

from embryo_core.intake.media.pictures import decode
from models_store.sources.exports import tinted
from tests.helpers import frames_of

# The frame of each event. AA83-7's are the publishers'. AAL839-6's lag its pictures, so its are
# model-labelled, and it has no clock, so its frames are taken to be 15 minutes apart.
EVENT_FRAMES = {
    "AA83-7": {"tPNf": 89, "t2": 98, "t3": 172, "t4": 178, "t5": 192, "t8": 277},
    "AAL839-6": {
        **{"tPNf": 84, "t2": 92, "t3": 134, "t4": 137},
        **{"t5": 183, "t8": 194, "tM": 360, "tSB": 396},
    },
}
Film = dict[float, np.ndarray]
"""Grey frames by their hours."""


def film_of(data: Path, embryo: str) -> tuple[Film, dict[str, float]]:
    """With the hours of its events."""
    paths = {
        int(path.stem.rpartition("RUN")[2]): path
        for path in frames_of(data / "nantes/embryo_dataset" / embryo)
    }
    hours = {run: 1.25 + run / 4 for run in paths}
    table = data / f"nantes/embryo_dataset_time_elapsed/{embryo}_timeElapsed.csv"
    if table.exists():
        hours = dict(np.loadtxt(table, delimiter=",", skiprows=1).tolist())
    film = {hours[run]: decode(path.read_bytes()) for run, path in paths.items() if run in hours}
    return film, {event: hours[run] for event, run in EVENT_FRAMES[embryo].items()}


def turned(grey, degrees, shift=(0, 0)):
    height, width = grey.shape
    move = cv2.getRotationMatrix2D((width / 2, height / 2), degrees, 1)
    move[:, 2] += shift
    return cv2.warpAffine(grey, move, (width, height), borderMode=cv2.BORDER_REPLICATE)


def taken_out(film: Film, at: float, hours: float, black: bool = False) -> Film:
    """The dish is away for so many hours, and comes back moved, turned and lit otherwise."""
    changed = {}
    for hour, grey in film.items():
        if hour < at:
            changed[hour] = grey
        elif hour >= at + hours:
            changed[hour] = cv2.convertScaleAbs(turned(grey, 70, (30, -25)), alpha=1.3)
        elif black:
            changed[hour] = np.zeros_like(grey)
    return changed


def each_frame(change: Callable[[np.ndarray], np.ndarray]) -> Callable[[Film], Film]:
    return lambda film: {hour: change(grey) for hour, grey in film.items()}


def stamped(film: Film) -> Film:
    """With a name across the top, and the hour so far in that it touches the embryo."""
    font = cv2.FONT_HERSHEY_SIMPLEX
    film = {hour: grey.copy() for hour, grey in film.items()}
    for hour, grey in film.items():
        cv2.putText(grey, "Patient 0123, well 6", (8, 30), font, 0.9, 255, 2)
        cv2.putText(grey, f"{hour:.1f} h", (300, 350), font, 0.8, 255, 2)
    return film


def other_optics(grey):
    """Larger, brighter and harsher, and lit from the side."""
    harsh = cv2.addWeighted(grey, 3.4, cv2.GaussianBlur(grey, (0, 0), 5), -1.7, 0)
    return cv2.resize(np.rot90(harsh)[40:-40, 40:-40], (800, 800), interpolation=cv2.INTER_CUBIC)


def halved(film: Film) -> Film:
    return dict(list(film.items())[::2])


class Export(NamedTuple):
    name: str
    change: Callable[[Film], Film] = dict
    codec: str = ""
    """Without one, the frames are JPEG files."""
    has_clock: bool = True


EXPORTS = (
    Export("frames"),
    Export("H.264", codec="libx264"),
    Export("MPEG-4", codec="mpeg4"),
    Export("amber tint", each_frame(lambda grey: tinted(grey, np.array([1.3, 0.9, 0.5])))),
    Export("burned-in text", stamped),
    Export("half the frames", halved),
    Export("256 pixels, MPEG-4", each_frame(lambda grey: cv2.resize(grey, (256, 256))), "mpeg4"),
    Export("800 pixels, other optics", each_frame(other_optics)),
    Export("turn of 37°", each_frame(lambda grey: turned(grey, 37))),
    Export("dish out for 2 h at 18 h", lambda film: taken_out(film, 18, 2)),
    Export("black for 1 h at 32 h", lambda film: taken_out(film, 32, 1, black=True)),
    Export("moved at 33 h, no clock", lambda film: taken_out(film, 33, 0), has_clock=False),
    Export("half the frames, MPEG-4, no clock", halved, "mpeg4", has_clock=False),
)


def write(film: Film, folder: Path, codec: str = "") -> tuple[Path, Path]:
    """The recording, with its frames numbered from 1, and its times table."""
    folder.mkdir(parents=True)
    times = folder / "embryo_timeElapsed.csv"
    rows = [f"{number},{hour}" for number, hour in enumerate(film, 1)]
    times.write_text("\n".join(["frame_index,time", *rows]))
    if codec:
        return _video(film, folder / "embryo.mp4", codec), times
    (folder / "embryo").mkdir()
    for number, grey in enumerate(film.values(), 1):
        cv2.imwrite(str(folder / f"embryo/embryo_RUN{number}.jpg"), grey)
    return folder / "embryo", times


def _video(film: Film, path: Path, codec: str) -> Path:
    """With a key frame in every twelve, at a rate so low that each shows as a leap."""
    with av.open(str(path), "w") as container:
        options = {"crf": "28", "preset": "veryfast"} if codec == "libx264" else {}
        stream = container.add_stream(codec, 10, options=options)
        stream.height, stream.width = next(iter(film.values())).shape
        stream.gop_size = 12
        if codec == "mpeg4":
            stream.bit_rate = stream.height * stream.width // 2
        for grey in film.values():
            container.mux(stream.encode(av.VideoFrame.from_ndarray(grey, "gray")))
        container.mux(stream.encode())
    return path
