"""What was understood of a batch, as a table that a user can correct.

`lines_of` lists the batch's files and its rows with no file, `row_of` gives what the table says of
each, and `corrected` makes a new batch from the rows as the user left them.
"""

from collections import Counter, defaultdict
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
    """None for the embryo's time-lapse, and for an embryo with no file."""
    id: tuple[str, str, int]
    """It stays when the batch is read again, and is another for another file of that name."""

    @property
    def file(self) -> str:
        return self.id[0]


@dataclass(frozen=True)
class CorrectionRow:
    """What the table says of one line, all of which the user may change."""

    keep: bool
    key: Key
    moment: Moment | None
    """None unless it is a picture, which cannot be made into anything else."""
    day: int | None


def lines_of(batch: Batch) -> list[Line]:
    lines = []
    counts: Counter[tuple[str, str]] = Counter()

    def add(embryo: Embryo, picture: Picture | None, file: str, content: str) -> None:
        counts[file, content] += 1
        lines.append(Line(embryo, picture, (file, content, counts[file, content])))

    for embryo in batch.embryos:
        for picture in embryo.pictures:
            add(embryo, picture, picture.file.name, picture.digest)
        if embryo.time_lapse:
            add(embryo, None, embryo.time_lapse.name, embryo.time_lapse.first_digest)
        if not embryo.has_files:
            add(embryo, None, "", str(embryo.key))
    return lines


def row_of(line: Line, default: Key) -> CorrectionRow:
    """The line as it was understood. `default` is the cohort of embryos that name no patient."""
    key = _with_default(line.embryo.key, default)
    if line.picture:
        return CorrectionRow(True, key, line.picture.moment, line.picture.day)
    return CorrectionRow(True, key, moment=None, day=None)


def followed(
    lines: Sequence[Line], rows: Sequence[CorrectionRow], default: Key
) -> list[CorrectionRow]:
    """Where all of a cohort's files were given other ids, its rows with no file go along."""
    new_ids = _corrected_cohorts(lines, rows, default)
    return [
        replace(row, key=_in_cohort(row.key, new_ids)) if new_ids and not line.file else row
        for line, row in zip(lines, rows, strict=True)
    ]


def corrected(batch: Batch, rows: Sequence[CorrectionRow], default: Key) -> Batch:
    """The batch as the rows have it, one for each of its lines. The batch itself is not changed.

    A sheet's facts go with the ids that the sheet gave.
    """
    lines = lines_of(batch)
    new_ids = _corrected_cohorts(lines, rows, default)
    correction = _Correction(_by_folded_key(batch.embryos, default), new_ids, default)
    kept = [
        pair for pair in zip(lines, followed(lines, rows, default), strict=True) if pair[1].keep
    ]
    for line, row in sorted(kept, key=lambda pair: bool(pair[0].file)):
        correction.add(line, row)
    correction.keep_forsaken_rows()
    return replace(
        batch,
        embryos=list(correction.embryos.values()),
        cycle_facts=[(_in_cohort(key, new_ids), facts) for key, facts in batch.cycle_facts],
        ambiguities=correction.ambiguities,
    )


class _Correction:
    def __init__(
        self, understood: Mapping[Key, Embryo], new_ids: Mapping[Key, Key], default: Key
    ) -> None:
        self.understood = understood
        self.default = default
        self.cycles = _cycle_facts(understood.values(), new_ids)
        self.embryos: dict[Key, Embryo] = {}
        self.ambiguities: list[str] = []
        self.sources: dict[tuple[Key, Position | str], Embryo] = {}
        """For each place in an embryo, whose file or row came there first."""
        self.seen: dict[Embryo, None] = {}
        """Those understood of which a line is kept."""
        self.carried: set[Embryo] = set()
        """Those understood whose facts are in the corrected batch."""

    def add(self, line: Line, row: CorrectionRow) -> None:
        key = row.key.tidied
        what = line.file or f"The row for {line.embryo.key}"
        source = self.understood[_with_default(line.embryo.key, self.default).folded]
        target = self.understood.get(key.folded, source)
        if not key.embryo_id:
            self.ambiguities.append(f"{what} needs an embryo id.")
        if not line.file and target is not source:
            if target.is_listed:
                self.ambiguities.append(f"Two rows are given as {key}. Untick one.")
            target = source
        self.seen[source] = None
        if key.folded not in self.embryos:
            self.embryos[key.folded] = self._embryo_called(key, target)
            self.carried.add(target)
        place = _add_file(self.embryos[key.folded], line, row)
        first = self.sources.setdefault((key.folded, place), line.embryo)
        if first is not line.embryo:
            two = (
                f"Two files are given as {key} at one moment"
                if line.file
                else f"Two rows are given as {key}"
            )
            self.ambiguities.append(f"{two}. Correct or untick one: {what}.")

    def keep_forsaken_rows(self) -> None:
        """A row whose picture was found to be another row's still tells of its own embryo."""
        for embryo in self.seen:
            if embryo.is_listed and embryo not in self.carried:
                self.embryos.setdefault(embryo.key.folded, _without_files(embryo))

    def _embryo_called(self, key: Key, source: Embryo) -> Embryo:
        """Its cycle's facts go along, unless the batch has others for the cohort that it joins."""
        if key.folded == source.key.folded:
            return _without_files(source)
        facts = dict(source.facts)
        cohort = key.cohort.folded
        if cohort != source.key.cohort.folded and cohort in self.cycles:
            facts = of_embryo(facts) | self.cycles[cohort]
        return _without_files(replace(source, key=key, facts=facts))


def _corrected_cohorts(
    lines: Sequence[Line], rows: Sequence[CorrectionRow], default: Key
) -> dict[Key, Key]:
    """The new ids of each cohort all of whose files were given the same other ids."""
    given: dict[Key, dict[Key, Key]] = defaultdict(dict)
    for line, row in zip(lines, rows, strict=True):
        if row.keep and line.file:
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


def _without_files(embryo: Embryo) -> Embryo:
    return replace(embryo, pictures=[], time_lapse=None)


def _add_file(embryo: Embryo, line: Line, row: CorrectionRow) -> Position | str:
    """Give the embryo the line's picture or time-lapse. Returns the place that the line takes."""
    if not line.file:
        return "row"
    if not line.embryo.is_listed:
        # It is the picture that its row wanted, under another name.
        embryo.wanted = []
    if line.picture is None:
        embryo.time_lapse = line.embryo.time_lapse
        return "time-lapse"
    picture = replace(line.picture, day=None)
    if row.moment is not None and row.moment != picture.moment:
        set_moment(picture, row.moment)
    if row.day:
        set_day(picture, row.day)
    embryo.pictures.append(picture)
    return Position.of(picture)
