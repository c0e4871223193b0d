"""Delete the files, and all that was computed from them, that no embryo has any more."""

from pathlib import Path

from embryo_core.storage import cache, originals
from embryo_core.storage.home import FRAMES
from embryo_core.storage.workspace import Workspace


def sweep(workspace: Workspace) -> list[Path]:
    """The caller holds the lock on originals. Returns the files that could not be deleted."""
    in_use = originals.digests_in_use(workspace)
    # The files go first: nothing is added to the cache for one that is gone.
    spare = [path for path in originals.stored_files(workspace) if path.name not in in_use]
    stuck = [path for path in spare if not _is_deleted(path)]
    with workspace.writing():
        cache.keep_only(workspace, in_use)
        for folder in (workspace.path / FRAMES).glob("*/"):
            if folder.name not in in_use:
                stuck += [path for path in [*folder.iterdir(), folder] if not _is_deleted(path)]
    return stuck


def _is_deleted(path: Path) -> bool:
    """Windows deletes no file that is open, as one is while a virus scanner reads it."""
    try:
        if path.is_dir():
            path.rmdir()
        else:
            path.unlink(missing_ok=True)
    except OSError:
        return False
    return True
