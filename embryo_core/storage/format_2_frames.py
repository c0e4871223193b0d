"""Rewrite format 1's lists of frames, each of which had one plane and at most one video."""

import json
import sqlite3

from embryo_core.intake.media.pictures import TIFF_SUFFIXES
from embryo_core.records.frames import MIDDLE_PLANE, Container
from embryo_core.storage.workspace import Workspace


def convert(workspace: Workspace) -> None:
    for table in ("time_lapses", "old_time_lapses"):
        for number in workspace.column(f"SELECT rowid FROM {table} WHERE frames IS NOT NULL"):
            query = f"SELECT * FROM {table} WHERE rowid = ?"
            workspace.db.execute(
                f"UPDATE {table} SET first_digest = ?, frames = ?, is_counted = ? WHERE rowid = ?",
                (*_converted(workspace.db.execute(query, (number,)).fetchone()), number),
            )


def _converted(row: sqlite3.Row) -> tuple[str, str, bool]:
    video = row["first_digest"]
    is_tiff = row["name"].lower().endswith(TIFF_SUFFIXES)
    container = Container.TIFF if is_tiff else Container.VIDEO
    stored, frames = json.loads(row["frames"]), []
    for number, hours, digest in stored:
        file = (video, container, number) if video else (digest, Container.PICTURE, None)
        frames.append((number, hours, (*file, [MIDDLE_PLANE])))
    # Only RUN numbers were kept. A well's may well begin at 1.
    is_from_1 = [number for number, _, _ in stored] == list(range(1, len(stored) + 1))
    is_counted = bool(video) or (is_from_1 and "WELL" not in row["name"].upper())
    return video or (stored[0][2] if stored else ""), json.dumps(frames), is_counted
