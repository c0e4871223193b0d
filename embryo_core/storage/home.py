"""A workspace's folder, apart from its database: where it may lie, and its locks."""

from contextlib import AbstractContextManager
from functools import cache
from pathlib import Path
from typing import Any

from embryo_core.common import private
from embryo_core.common.errors import UserError

DATABASE = "embryo.db"
ORIGINALS = "originals"
MODELS = "models"
LANGUAGES = "languages"
FRAMES = "frames"
"""Pictures cut from videos, which are slow to seek in."""
REMOVALS = "removals.json"
LOCKS = "locks"
SCRATCH = "scratch"
"""What a backup or a restore is working on."""
REPLACED = "replaced"
"""A folder for each workspace that a restore has set aside."""
NETWORK_SYSTEMS = (
    *("nfs", "nfs4", "cifs", "smb3", "smbfs", "afpfs", "afs", "webdav", "davfs"),
    *("ceph", "glusterfs", "lustre", "sshfs", "rclone", "gvfsd-fuse"),
)


def was_used(home: Path) -> bool:
    """Whether the folder holds what only a workspace with a database could have put there."""
    signs = (REMOVALS, f"{ORIGINALS}/??/{'?' * 64}", f"{MODELS}/*/card.json")
    return any(any(home.glob(sign)) for sign in signs)


def create(home: Path) -> None:
    try:
        home.parent.mkdir(parents=True, exist_ok=True)
        private.make_folder(home)
        if not private.IS_WINDOWS:
            home.chmod(private.OWNER_ONLY)
    except OSError as error:
        raise UserError(f"No workspace can be made at {home}: {error.strerror}.") from error


def lock(home: Path, name: str, wait: bool = True) -> AbstractContextManager[Any]:
    """Held across processes, and let go when its holder dies."""
    from filelock import FileLock

    path = private.make_folder(home / LOCKS) / f"{name}.lock"
    return FileLock(path, -1 if wait else 0, mode=private.OWNERS_FILE)


def is_held(home: Path, name: str) -> bool:
    from filelock import Timeout

    try:
        with lock(home, name, wait=False):
            return False
    except Timeout:
        return True


def held_locks(home: Path) -> list[str]:
    names = [path.stem for path in (home / LOCKS).glob("*.lock")]
    return [name for name in names if is_held(home, name)]


@cache
def check_is_local(home: Path) -> None:
    """SQLite's log needs memory and locks that computers cannot share."""
    if _is_on_network(home.resolve()):
        raise UserError(
            f"{home} is on a network drive, where its database could be ruined. Move the folder to"
            " this computer's own disk, and name it in EMBRYO_HOME. Backups may go to the drive."
        )


def _is_on_network(path: Path) -> bool:
    import psutil

    # On Windows, a mapped drive resolves to its share's name.
    if path.drive.startswith("\\\\") and not path.drive.endswith(":"):
        return True
    around = [each for each in psutil.disk_partitions(True) if path.is_relative_to(each.mountpoint)]
    # Of two at one place, the later is on top.
    innermost = max(reversed(around), key=lambda each: len(each.mountpoint), default=None)
    return innermost is not None and innermost.fstype.removeprefix("fuse.") in NETWORK_SYSTEMS
