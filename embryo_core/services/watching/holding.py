"""Keep embryos out of the choice while a sheet that may bar them waits for a person."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress

from embryo_core.common.errors import UserError
from embryo_core.common.files import File
from embryo_core.common.text import counted
from embryo_core.intake.sheets.look_alikes import barring_among
from embryo_core.intake.sheets.rows import Row
from embryo_core.intake.sheets.tables import read_tables
from embryo_core.records import ids, unread
from embryo_core.records.acts import Kind
from embryo_core.records.embryo import Embryo, Key
from embryo_core.records.roles import User
from embryo_core.records.words import Fate
from embryo_core.services.changing import changing
from embryo_core.services.watching.grouping import may_be_patient
from embryo_core.storage import embryos as stored_embryos
from embryo_core.storage import named_embryos, waiting
from embryo_core.storage.workspace import Workspace

WAITING_TEXT = "in a sheet that waits on Home"
"""It stands where the text of a cell that is not understood would, and holds as that does."""
HOLD_OF = {name: unread.UNREAD[name] for name in unread.BARRING}
UNKNOWN_COLUMN = HOLD_OF["pgt"]
WORD = re.compile(r"[^\W\d_]{3}|[^\x00-\x7f]")

Holds = dict[int, str]
"""For each embryo's row number, the name under which it is held."""


def at_stake(
    workspace: Workspace, rows: Sequence[Row], files: Collection[str], is_understood: bool
) -> Holds:
    """The stored embryos that the rows may bar. `files` name the pictures that they are about.

    Unless the sheet `is_understood`, any row may bar its embryo.
    """
    by_file = named_embryos.by_file(workspace, files)
    pictured = list(dict.fromkeys(by_file.values()))
    by_cohort: dict[Key, list[Row]] = defaultdict(list)
    for row in rows:
        by_cohort[row.key.cohort].append(row)
    holds: Holds = {}
    for key, its_rows in by_cohort.items():
        embryos = named_embryos.under(workspace, key) or [
            embryo for embryo in pictured if not (key.patient_id and embryo.key.patient_id)
        ]
        if not any(key) and not embryos:
            embryos = named_embryos.called(workspace, [row.key.embryo_id for row in its_rows])
        # A row may be about the embryo that has its picture, whoever's that is.
        embryos += {by_file[row.image] for row in its_rows if row.image in by_file}
        holds |= _among(embryos, its_rows, is_understood)
    return holds


def at_stake_in_unread(workspace: Workspace, sheet: File, beside: Collection[str]) -> Holds:
    """For a sheet with no rows to go by: the pictures `beside` it, and any patient in a cell."""
    embryos = list(named_embryos.by_file(workspace, beside).values())
    with suppress(UserError):
        columns = [
            list(dict.fromkeys(map(str, table.filled(index))))
            for table in read_tables(sheet, lambda _: False)
            for index in range(len(table.written))
        ]
        # Such as an instrument's log of temperatures.
        if columns and not any(map(_may_bar, columns)):
            return {}
        cells = {cell for column in columns for cell in column if may_be_patient(cell)}
        embryos += named_embryos.of_patients(workspace, cells)
    return {embryo.id or 0: UNKNOWN_COLUMN for embryo in embryos if _is_in_choice(embryo)}


def hold_only(workspace: Workspace, user: User, group: str, holds: Holds) -> None:
    """Hold these for the group, and release its others. One that a person released stays so."""
    with workspace.writing():
        before = waiting.held_by(workspace, group)
        if before == holds.keys():
            return
        waiting.set_held(workspace, group, holds)
        released = before - waiting.all_held(workspace)
        embryos = stored_embryos.by_ids(workspace, (holds.keys() - before) | released, False)
        if not embryos:
            return
        with changing(workspace, user, Kind.EDIT, embryos) as change:
            for embryo in embryos:
                entry = change.entry(embryo)
                if embryo.id in released:
                    kept = entry.findings.items()
                    entry.findings = {name: text for name, text in kept if text != WAITING_TEXT}
                else:
                    entry.findings = {holds[embryo.id or 0]: WAITING_TEXT} | entry.findings
            change.subject = (
                f"{counted(len(embryos), 'embryo')} held for a waiting sheet, or released"
            )


def _among(embryos: Iterable[Embryo], rows: list[Row], is_understood: bool) -> Holds:
    """A row that names none of them may be about any that has no row."""
    by_name = defaultdict(list)
    for embryo in embryos:
        spellings = {embryo.key.folded.embryo_id, ids.embryo_number(embryo.key.embryo_id)}
        for name in spellings.union(map(ids.file_key, embryo.file_names)) - {None}:
            by_name[name].append(embryo)
    meant = [
        by_name.get(ids.file_key(row.image)) or by_name.get(row.key.folded.embryo_id) or []
        for row in rows
    ]
    listed = {embryo for its_embryos in meant for embryo in its_embryos}
    unlisted = [embryo for embryo in embryos if embryo not in listed]
    holds = {}
    for row, its_embryos in zip(rows, meant, strict=True):
        for embryo in its_embryos or unlisted:
            hold = _news_in(row, embryo) or (None if is_understood else UNKNOWN_COLUMN)
            if hold and _is_in_choice(embryo):
                holds[embryo.id or 0] = hold
    return holds


def _may_bar(cells: list[str]) -> bool:
    """Words may, in any language."""
    return bool(barring_among(cells)) or any(map(WORD.search, cells))


def _is_in_choice(embryo: Embryo) -> bool:
    return embryo.fate not in (Fate.TRANSFERRED, Fate.DISCARDED)


def _news_in(row: Row, embryo: Embryo) -> str | None:
    """The hold for the first barring column in which the row says otherwise than the record."""
    for name, hold in HOLD_OF.items():
        if hold in row.facts or row.facts.get(name) not in (None, embryo.facts.get(name)):
            return hold
    return None
