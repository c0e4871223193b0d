"""Folders and files for patients' data, which others on the computer must not read."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

OWNER_ONLY = 0o700
OWNERS_FILE = 0o600
# Given 0o700, Python on Windows drops the parent's permissions, which the lab's IT has set.
INHERITED = 0o777
IS_WINDOWS = os.name == "nt"
UNFINISHED = ".unfinished"


def make_folder(path: Path) -> Path:
    """With those above it, if it is not there."""
    if not path.is_dir():
        make_folder(path.parent)
        path.mkdir(INHERITED if IS_WINDOWS else OWNER_ONLY, exist_ok=True)
    return path


@contextmanager
def whole_file(path: Path, draft: Path | None = None) -> Iterator[IO[bytes]]:
    """To write a file that is whole or absent. A kill leaves only the draft, beside it."""
    draft = draft or path.with_name(f"{secrets.token_hex(8)}{UNFINISHED}")
    make_folder(path.parent)
    try:
        draft.touch(OWNERS_FILE)
        with draft.open("wb") as stream:
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_whole(source: IO[bytes], path: Path) -> None:
    with whole_file(path) as copy:
        shutil.copyfileobj(source, copy)
