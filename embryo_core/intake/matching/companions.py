"""Files that a phone saves beside a photograph, under its name: a clip, or a second copy."""

from collections.abc import Mapping, Sequence

from embryo_core.common.files import File
from embryo_core.intake.matching.patterns import without_suffix
from embryo_core.records.time_lapse import TimeLapse

# A live photograph's clip lasts three seconds. A time-lapse of five days has some 500 frames.
MOST_CLIP_FRAMES = 120
CLIP_SUFFIXES = (".mov", ".mp4")
PHONE_SUFFIXES = (".heic", ".heif")
COPY_SUFFIXES = (".jpg", ".jpeg")


def companions(stills: Sequence[File], recordings: Mapping[File, TimeLapse]) -> dict[File, File]:
    """Each such file, with its photograph."""
    photographs = {_bare(file): file for file in stills}
    copies = {_bare(file): file for file in stills if file.suffix in COPY_SUFFIXES}
    found = {
        file: copies[_bare(file)]
        for file in stills
        if file.suffix in PHONE_SUFFIXES and _bare(file) in copies
    }
    for file, recording in recordings.items():
        is_clip = file.suffix in CLIP_SUFFIXES and len(recording.frames) <= MOST_CLIP_FRAMES
        if is_clip and _bare(file) in photographs:
            found[file] = photographs[_bare(file)]
    return found


def _bare(file: File) -> str:
    return without_suffix(file.name).casefold()
