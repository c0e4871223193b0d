"""What was understood of a batch, as a table that a user can correct.

`lines_of` lists the batch's files, `row_of` gives what the table says of each, and `corrected`
makes a new batch from the rows as the user left them.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from embryo_core.intake.matching.names import Position, set_day, set_moment
from embryo_core.records.columns import Facts, of_embryo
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
    lines = lines_of(batch)
    understood = _by_folded_key(batch.embryos, default)
    new_ids = _corrected_cohorts(lines, rows, default)
    embryos: dict[Key, Embryo] = {}
    for embryo in filter(_is_bare, understood.values()):
        bare = replace(embryo, key=_in_cohort(embryo.key, new_ids))
        embryos[bare.key.folded] = bare
    cycles = _cycle_facts(understood.values(), new_ids)
    ambiguities = []
    # For each embryo's time-lapse and each position of its pictures, whose file came there first.
    sources: dict[tuple[Key, Position | None], Embryo] = {}
    for line, row in zip(lines, rows, strict=True):
        if not row.keep:
            continue
        key = row.key.tidied
        if not key.embryo_id:
            ambiguities.append(f"{row.file} needs an embryo id.")
        if key.folded not in embryos:
            source = understood[_with_default(line.embryo.key, default).folded]
            embryos[key.folded] = _embryo_called(key, source, understood, cycles)
        position = _add_file(embryos[key.folded], line, row)
        first_source = sources.setdefault((key.folded, position), line.embryo)
        if first_source is not line.embryo:
            ambiguities.append(
                f"Two files are given as {key} at one moment. Change the id or day of"
                f" {row.file}, or untick it."
            )
    cycle_rows = [(_in_cohort(key, new_ids), facts) for key, facts in batch.cycle_facts]
    return Batch(list(embryos.values()), cycle_rows, batch.problems, ambiguities)


def _corrected_cohorts(
    lines: Sequence[Line], rows: Sequence[CorrectionRow], default: Key
) -> dict[Key, Key]:
    """The new ids of each cohort all of whose files were given the same other ids."""
    given: dict[Key, dict[Key, Key]] = defaultdict(dict)
    for line, row in zip(lines, rows, strict=True):
        if row.keep:
            cohort = row.key.tidied.cohort
            given[_with_default(line.embryo.key, default).cohort.folded][cohort.folded] = cohort
    return {
        former: next(iter(cohorts.values()))
        for former, cohorts in given.items()
        if any(former) and len(cohorts) == 1 and former not in cohorts
    }


def _in_cohort(key: Key, new_ids: Mapping[Key, Key]) -> Key:
    return new_ids.get(key.cohort.folded, key)._replace(embryo_id=key.embryo_id)


def _cycle_facts(embryos: Iterable[Embryo], new_ids: Mapping[Key, Key]) -> dict[Key, Facts]:
    """What the batch says of each cohort that keeps its ids, and of its patient."""
    return {
        embryo.key.cohort.folded: shared
        for embryo in embryos
        if any(embryo.key.cohort) and embryo.key.cohort.folded not in new_ids
        if (shared := dict(embryo.facts.items() - of_embryo(embryo.facts).items()))
    }


def _with_default(key: Key, default: Key) -> Key:
    if key.patient_id:
        return key
    return Key(default.patient_id, default.cycle_id or key.cycle_id, key.embryo_id)


def _by_folded_key(embryos: list[Embryo], default: Key) -> dict[Key, Embryo]:
    """Copies of the embryos, under the keys that the table first showed."""
    copies: dict[Key, Embryo] = {}
    for embryo in embryos:
        copy = replace(embryo, key=_with_default(embryo.key, default))
        first = copies.setdefault(copy.key.folded, copy)
        if first is not copy:
            # A file that named no patient, and the row of the one who was typed for it.
            first.facts = copy.facts | first.facts
            first.is_listed |= copy.is_listed
    return copies


def _is_bare(embryo: Embryo) -> bool:
    """Whether only a sheet tells of the embryo, so that the table has no line for it."""
    return not embryo.has_files


def _without_files(embryo: Embryo) -> Embryo:
    return replace(embryo, pictures=[], time_lapse=None)


def _embryo_called(
    key: Key, source: Embryo, understood: Mapping[Key, Embryo], cycles: Mapping[Key, Facts]
) -> Embryo:
    """The embryo that had this key or, if the key is new, the file's embryo under that name.

    Its cycle's facts go along, unless the batch has others for the cohort that it goes to.
    """
    if key.folded in understood:
        return _without_files(understood[key.folded])
    facts = dict(source.facts)
    if key.cohort.folded != source.key.cohort.folded and key.cohort.folded in cycles:
        facts = of_embryo(facts) | cycles[key.cohort.folded]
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
