"""Put a backup in a workspace's place. The folder itself stays, be it a link or a mount point."""

import shutil
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path

from embryo_core.common import private
from embryo_core.common.errors import DamagedDatabaseError, UnusablePictureError, UserError
from embryo_core.common.progress import Progress
from embryo_core.storage import home as homes
from embryo_core.storage import originals, verification
from embryo_core.storage.backups.snapshots import BACKUP, clear_scratch
from embryo_core.storage.backups.sources import Source
from embryo_core.storage.home import DATABASE, FRAMES, LANGUAGES, MODELS, ORIGINALS, SCRATCH
from embryo_core.storage.workspace import Workspace

RESTORING = "restoring"
"""The lock, for which a dashboard that is starting waits."""
BEING_SET_ASIDE = f"{homes.REPLACED}/unfinished"
"""If a restore is killed, the next goes on in it."""
DAMAGED = "The backup's database is damaged, so nothing was restored."
IN_USE = "The workspace is in use. Stop the dashboard, and any watcher or job, and restore again."


def is_occupied(home: Path) -> bool:
    return (home / DATABASE).exists() or homes.was_used(home)


@contextmanager
def alone_in(home: Path) -> Iterator[None]:
    """It is refused while anything else of ours runs there."""
    homes.check_is_local(home)
    homes.create(home)
    if homes.held_locks(home):
        raise UserError(IN_USE)
    with homes.lock(home, RESTORING), homes.lock(home, BACKUP), homes.lock(home, ORIGINALS):
        try:
            yield
        finally:
            clear_scratch(home)


def unpacked(source: Source, home: Path) -> Workspace:
    """All but the originals, as a workspace in the scratch folder."""
    names = [name for name in source.files if not name.startswith(ORIGINALS)]
    clear_scratch(home)
    _check_space(source, names, home)
    for name in names:
        try:
            with private.whole_file(home / SCRATCH / name) as copy:
                copy.writelines(source.files[name].chunks(source.sizes[name]))
        except UnusablePictureError as error:
            # A model that lacks a file is named afterwards.
            if name == DATABASE:
                raise UserError(DAMAGED) from error
    try:
        draft = Workspace(home / SCRATCH)
    except DamagedDatabaseError as error:
        raise UserError(DAMAGED) from error
    if verification.database_faults(draft):
        draft.close()
        raise UserError(DAMAGED)
    return draft


def bring_originals(
    source: Source, home: Path, digests: Collection[str], progress: Progress
) -> set[str]:
    """Those that are not there already. Returns the digests that neither side has whole."""
    lacking = []
    for done, digest in enumerate(sorted(digests), 1):
        progress("Checking files", done, len(digests))
        if not originals.is_whole(home, digest):
            lacking.append(digest)
    _check_space(source, map(originals.name_of, lacking), private.make_folder(home / ORIGINALS))
    lost = set()
    for done, digest in enumerate(lacking, 1):
        progress("Restoring files", done, len(lacking))
        name = originals.name_of(digest)
        file = source.files.get(name)
        if not (file and originals.copy_if_whole(file, digest, home / name)):
            lost.add(digest)
    return lost


def swap_in(home: Path, digests: Collection[str], sets_aside: bool) -> Path | None:
    """Move the unpacked workspace, whose originals have these digests, into the folder.

    The database leaves first and comes last, so after a kill the workspace is refused as one that
    has none. Returns where the one before went.
    """
    aside = None
    if sets_aside:
        unfinished = private.make_folder(home / BEING_SET_ASIDE)
        _set_aside(home, unfinished, digests)
        aside = unfinished.rename(unfinished.with_name(f"{datetime.now():%Y-%m-%d-%H%M%S-%f}"))
    for name in (MODELS, LANGUAGES):
        move_contents(home / SCRATCH / name, home / name)
    (home / SCRATCH / DATABASE).replace(home / DATABASE)
    return aside


def move_contents(folder: Path, to: Path) -> None:
    """Not the folders themselves, either of which may be a link to another volume."""
    for path in list(folder.glob("*")):
        shutil.move(path, private.make_folder(to) / path.name)


def _set_aside(home: Path, aside: Path, still_used: Collection[str]) -> None:
    for path in sorted(home.glob(f"{DATABASE}*")):
        path.replace(aside / path.name)
    for name in (MODELS, LANGUAGES):
        move_contents(home / name, aside / name)
    for folder in (home / FRAMES).glob("*/"):
        shutil.rmtree(folder)
    for path in list((home / ORIGINALS).glob("??/*")):
        there = private.make_folder(aside / ORIGINALS / path.parent.name) / path.name
        if path.name not in still_used:
            shutil.move(path, there)
            continue
        # Where there can be no second name, going back finds the file in the workspace.
        with suppress(OSError):
            there.hardlink_to(path)


def _check_space(source: Source, names: Iterable[str], folder: Path) -> None:
    if sum(source.sizes.get(name, 0) for name in names) > shutil.disk_usage(folder).free:
        raise UserError("There is not enough free space to restore this backup.")
