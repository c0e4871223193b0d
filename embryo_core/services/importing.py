"""Import a batch. The page, the command and the Python API all come through `import_batch`."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from embryo_core.common import limits
from embryo_core.common.errors import UnusablePictureError, UserError
from embryo_core.common.files import File
from embryo_core.common.parallel import in_parallel
from embryo_core.common.progress import Progress, unwatched
from embryo_core.models.active import ActiveModels
from embryo_core.records.embryo import Batch, Picture
from embryo_core.records.roles import Right, User
from embryo_core.records.time_lapse import Frame, TimeLapse
from embryo_core.services import time_lapses
from embryo_core.services.access import require
from embryo_core.services.batch_writer import Imported, write_batch
from embryo_core.storage import originals
from embryo_core.storage.sweeping import sweep
from embryo_core.storage.workspace import Workspace


def import_batch(
    workspace: Workspace,
    user: User,
    models: ActiveModels,
    batch: Batch,
    dataset: str,
    progress: Progress = unwatched,
    *,
    find_events: bool = True,
) -> Imported:
    """Store the batch in one transaction. Importing it twice is the same as once.

    The events of its time-lapses are then found and cached. A caller that cannot wait turns off
    `find_events`, and whatever first needs them finds the same ones.
    """
    dataset = _checked(user, batch, dataset)
    with originals.lock(workspace):
        try:
            # Files go before the rows that name them, so that a kill leaves only litter.
            unread = _set_digests(
                list(_files_of(batch)), partial(originals.keep, workspace), progress
            )
            with workspace.writing():
                imported = write_batch(workspace, user, batch, dataset, progress)
        except Exception:
            sweep(workspace)
            raise
    if find_events:
        time_lapses.analyse_cohorts(workspace, models, imported.cohorts, progress)
    imported.problems = [*batch.problems, *unread, *imported.problems]
    return imported


def preview(
    workspace: Workspace, user: User, batch: Batch, dataset: str, progress: Progress = unwatched
) -> Imported:
    """What `import_batch` would do. Nothing is kept."""
    dataset = _checked(user, batch, dataset)
    undigested = [file for file in _files_of(batch) if not file.digest]
    unread = _set_digests(undigested, originals.digest_only, progress)
    with workspace.writing(keep=False):
        imported = write_batch(workspace, user, batch, dataset, progress)
    imported.problems = [*batch.problems, *unread, *imported.problems]
    return imported


def _checked(user: User, batch: Batch, dataset: str) -> str:
    """The dataset's name as it is stored, once nothing stands in the way of the import."""
    require(user, Right.IMPORT)
    dataset = dataset.strip()
    if not 0 < len(dataset) <= limits.ID_LENGTH:
        raise UserError(f"A dataset's name has 1 to {limits.ID_LENGTH} characters.")
    batch.settled()
    return dataset


@dataclass(slots=True)
class _Original:
    """A file of the batch, with the picture, frame or recording that it belongs to."""

    file: File
    owner: Picture | Frame | TimeLapse

    @property
    def limit(self) -> int:
        return limits.VIDEO_BYTES if isinstance(self.owner, TimeLapse) else limits.PICTURE_BYTES

    @property
    def digest(self) -> str:
        return self.owner.video_digest if isinstance(self.owner, TimeLapse) else self.owner.digest

    @digest.setter
    def digest(self, digest: str) -> None:
        if isinstance(self.owner, TimeLapse):
            self.owner.video_digest = digest
        else:
            self.owner.digest = digest


def _files_of(batch: Batch) -> Iterator[_Original]:
    for embryo in batch.embryos:
        yield from (_Original(picture.file, picture) for picture in embryo.pictures)
        if recording := embryo.time_lapse:
            yield from (_Original(frame.file, frame) for frame in recording.frames if frame.file)
            if recording.video:
                yield _Original(recording.video, recording)


def _set_digests(
    files: list[_Original], digest_of: Callable[[File, int], str], progress: Progress
) -> list[str]:
    """A file that cannot be read is left with no digest. Returns a problem for each of those."""

    def read(original: _Original) -> str | None:
        try:
            original.digest = digest_of(original.file, original.limit)
        except UnusablePictureError as error:
            original.digest = ""
            return f"{original.file.name}: {error}"
        return None

    problems = []
    for done, problem in enumerate(in_parallel(read, files), 1):
        progress("Storing files", done, len(files))
        if problem:
            problems.append(problem)
    return problems
