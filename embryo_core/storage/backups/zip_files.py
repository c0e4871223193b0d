"""A backup as one ZIP file."""

import zipfile
from pathlib import Path

from embryo_core.common import private
from embryo_core.common.progress import Progress
from embryo_core.storage import originals, preferences, verification
from embryo_core.storage.backups import snapshots
from embryo_core.storage.home import DATABASE
from embryo_core.storage.preferences import Preference
from embryo_core.storage.workspace import Workspace


def write(workspace: Workspace, target: Path, progress: Progress, comment: str = "") -> set[str]:
    """Returns the digests of the originals that are damaged, and so were left out."""
    draft = target.absolute().with_name(target.name + private.UNFINISHED)
    with snapshots.lock(workspace):
        snapshots.clear_unfinished(workspace)
        with snapshots.taken(workspace, with_cache=True) as snapshot:
            damaged = verification.damaged_originals(workspace, snapshot.digests, progress)
            files = {DATABASE: snapshot.database, **snapshot.files}
            for digest in sorted(snapshot.digests - damaged):
                files[originals.name_of(digest)] = originals.path_of(workspace, digest)
            preferences.put(workspace, Preference.UNFINISHED_BACKUP, str(draft))
            with (
                private.whole_file(target, draft) as stream,
                zipfile.ZipFile(stream, "w", strict_timestamps=False) as archive,
            ):
                archive.comment = comment.encode()
                for done, (name, file) in enumerate(files.items(), 1):
                    archive.write(file, name)
                    progress("Backing up", done, len(files))
        snapshots.clear_unfinished(workspace)
    return damaged
