"""Stills to and from the database's rows."""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Iterable

from embryo_core.records.embryo import Embryo, Picture
from embryo_core.records.outline import Outline
from embryo_core.records.words import Moment
from embryo_core.storage.originals import original
from embryo_core.storage.workspace import IN_LIST, Workspace, as_list

LONGEST_SUFFIX = 4


def name_key(name: str) -> str:
    """A picture's name as a sheet may give it: with no folder, suffix or letter case.

    >>> name_key("May/E1.JPG"), name_key("embryo 2.1")
    ('e1', 'embryo 2.1')
    """
    file_name = name.replace("\\", "/").rpartition("/")[2].casefold()
    stem, _, suffix = file_name.rpartition(".")
    is_suffix = suffix[:1].isalpha() and len(suffix) <= LONGEST_SUFFIX
    return stem if stem and is_suffix else file_name


def stills_of(workspace: Workspace, embryo_ids: Iterable[int]) -> dict[int, list[Picture]]:
    stills = defaultdict(list)
    query = f"SELECT * FROM pictures WHERE embryo {IN_LIST} AND NOT from_time_lapse ORDER BY id"
    for row in workspace.db.execute(query, (as_list(embryo_ids),)):
        stills[row["embryo"]].append(_picture(workspace, row))
    return stills


def frame_outlines_of(
    workspace: Workspace, embryo_ids: Iterable[int]
) -> dict[int, dict[int, Outline]]:
    """For each embryo, the outlines that are kept for frames of its time-lapse."""
    outlines: dict[int, dict[int, Outline]] = defaultdict(dict)
    query = (
        "SELECT embryo, frame, circle FROM pictures"
        f" WHERE embryo {IN_LIST} AND from_time_lapse AND circle IS NOT NULL ORDER BY id"
    )
    for embryo_id, frame, circle in workspace.db.execute(query, (as_list(embryo_ids),)):
        outlines[embryo_id][frame] = Outline(*json.loads(circle))
    return outlines


def write(workspace: Workspace, embryo: Embryo, picture: Picture) -> None:
    """Insert the picture, or replace the one with its id. Of a frame only the outline is kept."""
    if picture.from_time_lapse:
        workspace.db.execute(
            "DELETE FROM pictures WHERE embryo = ? AND from_time_lapse AND frame = ?",
            (embryo.id, picture.frame),
        )
    picture.id = workspace.db.execute(
        "REPLACE INTO pictures VALUES (:id, :embryo, :import, :digest, :name, :name_key, :moment,"
        " :stated, :plane, :day, :frame, :circle, :from_time_lapse)",
        {
            "id": picture.id,
            "embryo": embryo.id,
            "import": picture.arrival or None,
            "digest": picture.digest,
            "name": picture.file.name,
            "name_key": name_key(picture.file.name),
            "moment": picture.moment,
            "stated": picture.stated,
            "plane": picture.plane,
            "day": picture.day,
            "frame": picture.frame,
            "circle": json.dumps(picture.outline) if picture.outline else None,
            "from_time_lapse": picture.from_time_lapse,
        },
    ).lastrowid


def cohorts_with(workspace: Workspace, digests: Iterable[str]) -> dict[str, set[int]]:
    """For each digest, the cohorts that hold a picture with it."""
    cohorts = defaultdict(set)
    query = (
        f"SELECT digest, cycle FROM pictures JOIN embryos e ON e.id = embryo WHERE digest {IN_LIST}"
    )
    for digest, cohort in workspace.db.execute(query, (as_list(digests),)):
        cohorts[digest].add(cohort)
    return cohorts


def _picture(workspace: Workspace, row: sqlite3.Row) -> Picture:
    return Picture(
        original(workspace, row["digest"], row["name"]),
        Moment(row["moment"]),
        stated=bool(row["stated"]),
        plane=row["plane"],
        day=row["day"],
        frame=row["frame"],
        digest=row["digest"],
        outline=Outline(*json.loads(row["circle"])) if row["circle"] else None,
        arrival=row["import"] or 0,
        id=row["id"],
    )
