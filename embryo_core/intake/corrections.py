"""What was understood of a batch, as a table that a user can correct.

`lines_of` lists the batch's files, `row_of` gives what the table says of each, and `corrected`
makes a new batch from the rows as the user left them.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from embryo_core.intake.matching.names import Position, set_day, set_moment
from embryo_core.records.columns import of_embryo
from embryo_core.records.embryo import Batch, Embryo, Key, Picture
from embryo_core.records.words import Moment


class Line(NamedTuple):
    """What one row of the table is about."""

    embryo: Embryo
    picture: Picture | None
    """None for the embryo's time-lapse."""


@dataclass(frozen=True)
class CorrectionRow:
    """What the table says of one line. The user may change all but the file."""

    keep: bool
    file: str
    key: Key
    moment: Moment | None
    """None for a time-lapse. A picture cannot be made into one, nor one into a picture."""
    day: int | None


def lines_of(batch: Batch) -> list[Line]:
    """A line for each picture and each time-lapse. An embryo with neither has none."""
    lines = []
    for embryo in batch.embryos:
        lines += [Line(embryo, picture) for picture in embryo.pictures]
        if embryo.time_lapse:
            lines.append(Line(embryo, None))
    return lines


def row_of(line: Line, default: Key) -> CorrectionRow:
    """The line as it was understood. `default` is the cohort of embryos that name no patient."""
    embryo, picture = line
    key = _with_default(embryo.key, default)
    if picture:
        return CorrectionRow(True, picture.file.name, key, picture.moment, picture.day)
    name = embryo.time_lapse.name if embryo.time_lapse else ""
    return CorrectionRow(True, name, key, moment=None, day=None)


def corrected(batch: Batch, rows: Sequence[CorrectionRow], default: Key) -> Batch:
    """The batch as the rows have it, one for each of its lines. The batch itself is not changed.

    A sheet's facts go with the ids that the sheet gave.
    """
    understood = _by_folded_key(batch.embryos, default)
    embryos = {
        key: _without_files(embryo) for key, embryo in understood.items() if _is_bare(embryo)
    }
    ambiguities = []
    # For each embryo's time-lapse and each position of its pictures, whose file came there first.
    sources: dict[tuple[Key, Position | None], Embryo] = {}
    for line, row in zip(lines_of(batch), rows, strict=True):
        if not row.keep:
            continue
        key = Key(*(" ".join(id_.split()) for id_ in row.key))
        if not key.embryo_id:
            ambiguities.append(f"{row.file} needs an embryo id.")
        if key.folded not in embryos:
            embryos[key.folded] = _embryo_called(key, line.embryo, understood)
        position = _add_file(embryos[key.folded], line, row)
        first_source = sources.setdefault((key.folded, position), line.embryo)
        if first_source is not line.embryo:
            ambiguities.append(
                f"Two files are given as {key} at one moment. Change the id or day of"
                f" {row.file}, or untick it."
            )
    return Batch(list(embryos.values()), batch.cycle_facts, batch.problems, ambiguities)


def _with_default(key: Key, default: Key) -> Key:
    if key.patient_id:
        return key
    return Key(default.patient_id, default.cycle_id or key.cycle_id, key.embryo_id)


def _by_folded_key(embryos: list[Embryo], default: Key) -> dict[Key, Embryo]:
    """Copies of the embryos, under the keys that the table first showed."""
    copies = (replace(embryo, key=_with_default(embryo.key, default)) for embryo in embryos)
    return {copy.key.folded: copy for copy in copies}


def _is_bare(embryo: Embryo) -> bool:
    """Whether only a sheet tells of the embryo, so that the table has no line for it."""
    return not embryo.pictures and embryo.time_lapse is None


def _without_files(embryo: Embryo) -> Embryo:
    return replace(embryo, pictures=[], time_lapse=None)


def _embryo_called(key: Key, source: Embryo, understood: Mapping[Key, Embryo]) -> Embryo:
    """The embryo that had this key or, if the key is new, the file's embryo under that name."""
    if key.folded in understood:
        return _without_files(understood[key.folded])
    former_patient = source.key.folded.patient_id
    is_other_patients = former_patient not in ("", key.folded.patient_id)
    facts = of_embryo(source.facts) if is_other_patients else dict(source.facts)
    return _without_files(replace(source, key=key, facts=facts))


def _add_file(embryo: Embryo, line: Line, row: CorrectionRow) -> Position | None:
    """Give the embryo the line's picture or time-lapse. Returns the picture's position."""
    if line.picture is None:
        embryo.time_lapse = line.embryo.time_lapse
        return None
    picture = replace(line.picture, day=None)
    if row.moment is not None and row.moment != picture.moment:
        set_moment(picture, row.moment)
    if row.day:
        set_day(picture, row.day)
    embryo.pictures.append(picture)
    return Position.of(picture)
