"""Read each of a batch's files once: to know it by its digest, and to leave out a broken one."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from embryo_core.common import limits
from embryo_core.common.errors import UnusablePictureError
from embryo_core.common.files import File
from embryo_core.common.parallel import in_parallel
from embryo_core.common.progress import Progress, unwatched
from embryo_core.intake.media.pictures import decode
from embryo_core.records.embryo import Batch, Embryo, Picture
from embryo_core.records.time_lapse import Frame, TimeLapse
from embryo_core.storage import originals

# A JPEG is decoded at an eighth of its size for this, which still finds missing rows.
CHECKING_SIDE = 48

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
    recording = embryo.time_lapse
    whole = replace(
        embryo,
        pictures=[picture for picture in embryo.pictures if picture.digest],
        time_lapse=recording if recording and recording.frames and recording.digests else None,
    )
    return whole if whole.has_files or embryo.is_listed else None


@dataclass(slots=True)
class _Original:
    """A file of the batch, with the picture, frame or recording that it belongs to."""

    file: File
    owner: Picture | Frame | TimeLapse

    @property
    def digest(self) -> str:
        return self.owner.video_digest if isinstance(self.owner, TimeLapse) else self.owner.digest

    def read(self, digest_of: DigestOf) -> str | None:
        """Set its digest or, if it is broken, clear that and return the problem."""
        problem, digest = None, ""
        try:
            digest = self._digest(digest_of)
        except UnusablePictureError as error:
            problem = f"{self.file.name}: {error} It was left out."
        if isinstance(self.owner, TimeLapse):
            self.owner.video_digest = digest
        else:
            self.owner.digest = digest
        return problem

    def _digest(self, digest_of: DigestOf) -> str:
        if isinstance(self.owner, TimeLapse):
            return digest_of(self.file, limits.VIDEO_BYTES)
        if isinstance(self.owner, Frame) or self.digest:
            return digest_of(self.file, limits.PICTURE_BYTES)
        data = self.file.read()
        decode(data, CHECKING_SIDE)
        return digest_of(File.in_memory(self.file.name, data), limits.PICTURE_BYTES)


def _files_of(batch: Batch) -> Iterator[_Original]:
    for embryo in batch.embryos:
        yield from (_Original(picture.file, picture) for picture in embryo.pictures)
        if recording := embryo.time_lapse:
            yield from (_Original(frame.file, frame) for frame in recording.frames if frame.file)
            if recording.video and recording.frames:
                yield _Original(recording.video, recording)


def _read(files: list[_Original], digest_of: DigestOf, progress: Progress) -> list[str]:
    problems = []
    for done, problem in enumerate(in_parallel(lambda file: file.read(digest_of), files), 1):
        progress("Reading files", done, len(files))
        if problem:
            problems.append(problem)
    return problems
