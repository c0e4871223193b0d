"""Read each of a batch's files once: to know it by its digest, and to leave out a broken one."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

from embryo_core.common import limits
from embryo_core.common.errors import UnusablePictureError
from embryo_core.common.files import File
from embryo_core.common.parallel import in_parallel
from embryo_core.common.problems import FileProblem
from embryo_core.common.progress import Progress, unwatched
from embryo_core.common.text import first_few
from embryo_core.intake.media.pictures import decode
from embryo_core.records.embryo import Batch, Embryo, Picture
from embryo_core.records.frames import Container, Original
from embryo_core.records.time_lapse import TimeLapse
from embryo_core.storage import originals

# A JPEG is decoded at an eighth of its size for this, which still finds missing rows.
CHECKING_SIDE = 48
MOST_NAMED = 200

DigestOf = Callable[[File, int], str]
"""Given a file and the most bytes that it may have."""


def keep_files(batch: Batch, keep: DigestOf, progress: Progress) -> list[str]:
    """Give each good file to `keep`. Returns a problem for each of the others."""
    return _read(list(_files_of(batch)), keep, progress)


def check_files(batch: Batch, progress: Progress = unwatched) -> list[str]:
    """Like `keep_files`, but it stores nothing, and passes over what it has read before."""
    unread = [file for file in _files_of(batch) if not file.digest]
    return _read(unread, originals.digest_only, progress)


def without_broken_files(batch: Batch) -> Batch:
    """An embryo that only a broken file suggests is no embryo."""
    embryos = map(_without_broken_files, batch.embryos)
    return replace(batch, embryos=[embryo for embryo in embryos if embryo])


def _without_broken_files(embryo: Embryo) -> Embryo | None:
    if not embryo.has_files:
        return embryo
    whole = replace(
        embryo,
        pictures=[picture for picture in embryo.pictures if picture.digest],
        time_lapse=_without_broken_frames(embryo.time_lapse) if embryo.time_lapse else None,
    )
    return whole if whole.has_files or embryo.is_listed else None


def _without_broken_frames(recording: TimeLapse) -> TimeLapse | None:
    if all(original.digest for original in recording.originals):
        return recording if recording.frames else None
    whole = recording.copy()
    for frame in whole.frames:
        frame.shots = {plane: shot for plane, shot in frame.shots.items() if shot.original.digest}
    whole.frames = [frame for frame in whole.frames if frame.shots]
    return whole if whole.frames else None


def _files_of(batch: Batch) -> Iterator[Picture | Original]:
    for embryo in batch.embryos:
        yield from embryo.pictures
        if embryo.time_lapse:
            yield from (each for each in embryo.time_lapse.originals if not each.is_stored)


def _read(files: list[Picture | Original], digest_of: DigestOf, progress: Progress) -> list[str]:
    problems = []
    for done, problem in enumerate(in_parallel(partial(_set_digest, digest_of), files), 1):
        progress("Reading files", done, len(files))
        if problem:
            problems.append(problem)
    return first_few(problems, MOST_NAMED)


def _set_digest(digest_of: DigestOf, owner: Picture | Original) -> str | None:
    """If the file is broken, its digest is cleared and the problem returned."""
    try:
        owner.digest = _digest(owner, digest_of)
    except UnusablePictureError as error:
        owner.digest = ""
        return FileProblem(f"{owner.file.name}: {error} It was left out.", owner.file.name)
    return None


def _digest(owner: Picture | Original, digest_of: DigestOf) -> str:
    if isinstance(owner, Original):
        is_film = owner.container in (Container.VIDEO, Container.TIFF)
        return digest_of(owner.file, limits.VIDEO_BYTES if is_film else limits.PICTURE_BYTES)
    if owner.digest:
        return digest_of(owner.file, limits.PICTURE_BYTES)
    data = owner.file.read()
    decode(data, CHECKING_SIDE)
    return digest_of(File.in_memory(owner.file.name, data), limits.PICTURE_BYTES)
