"""Delete the files, and all that was computed from them, that no embryo has any more."""

from embryo_core.storage import cache, originals
from embryo_core.storage.workspace import Workspace


def sweep(workspace: Workspace) -> None:
    """The caller holds the lock on originals."""
    in_use = originals.digests_in_use(workspace)
    # The files go first: nothing is added to the cache for one that is gone.
    for path in originals.stored_files(workspace):
        if path.name not in in_use:
            path.unlink()
    cache.keep_only(workspace, in_use)
