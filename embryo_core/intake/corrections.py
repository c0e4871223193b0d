"""What was understood of a batch, as a table that a user can correct.

`lines_of` lists the batch's files and its sheets' rows, `row_of` gives what the table says of
each, and `corrected` makes a new batch from the table as the user left it. What a sheet says stays
with its own line, so correcting a file never gives one embryo's results to another.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple

from embryo_core.intake.matching.names import Position, set_day, set_moment
from embryo_core.records.columns import OF_PATIENT, Facts, of_cycle, of_embryo
from embryo_core.records.embryo import Batch, Embryo, Key, Picture
from embryo_core.records.profile import Topic
from embryo_core.records.questions import Choice, Questions, UnansweredError
from embryo_core.records.words import Moment

NewIds = Mapping[Key, Key]
"""For a cohort's folded ids, those that its rows are to have."""


class Line(NamedTuple):
    """What one row of the table is about."""

    embryo: Embryo
    picture: Picture | None
    """None for the embryo's time-lapse, and for its row in a sheet."""
    id: tuple[str, str, int]
    """It stays when the batch is read again, and is another for another file of that name."""

    @property
    def file(self) -> str:
        """Empty for a sheet's row."""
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
        if embryo.is_listed:
            add(embryo, None, "", f"{embryo.first_row}: {embryo.key.embryo_id}")
    return lines


def row_of(line: Line, default: Key) -> CorrectionRow:
    """The line as it was understood. `default` is the cohort of embryos that name no patient."""
    key = _with_default(line.embryo.key, default)
    if line.picture:
        return CorrectionRow(True, key, line.picture.moment, line.picture.day)
    return CorrectionRow(True, key, moment=None, day=None)


def corrected_cohorts(
    lines: Sequence[Line], rows: Sequence[CorrectionRow], default: Key, questions: Questions
) -> NewIds:
    """Where all of a cohort's files were given the same other ids, its rows go along.

    If the files' own names agreed with the rows, it may be only the files that were misnamed.
    """
    given: dict[Key, dict[Key, Key]] = defaultdict(dict)
    agreed: dict[Key, Key] = {}
    for line, row in zip(lines, rows, strict=True):
        former = _with_default(line.embryo.key, default).cohort
        if row.keep and line.file:
            given[former.folded][row.key.tidied.cohort.folded] = row.key.tidied.cohort
            if line.embryo.is_listed and any(line.embryo.cohort_in_name):
                agreed[former.folded] = former
    new_ids = {}
    for former, cohorts in given.items():
        (new, *others) = cohorts.values()
        if any(former) and not others and former not in cohorts:
            with suppress(UnansweredError):
                if former not in agreed or _rows_go_along(agreed[former], new, questions):
                    new_ids[former] = new
    return new_ids


def followed(
    lines: Sequence[Line], rows: Sequence[CorrectionRow], new_ids: NewIds
) -> list[CorrectionRow]:
    """With the new ids in the lines of the sheets' rows."""
    return [
        replace(row, key=_in_cohort(row.key, new_ids)) if new_ids and not line.file else row
        for line, row in zip(lines, rows, strict=True)
    ]


def corrected(batch: Batch, rows: Sequence[CorrectionRow], default: Key, new_ids: NewIds) -> Batch:
    """The batch as the rows have it, one for each of its lines. The batch itself is not changed."""
    lines = lines_of(batch)
    correction = _Correction(_cycle_facts(batch, default, new_ids), default)
    kept = [
        pair for pair in zip(lines, followed(lines, rows, new_ids), strict=True) if pair[1].keep
    ]
    for line, row in sorted(kept, key=lambda pair: bool(pair[0].file)):
        correction.add(line, replace(row, key=row.key.tidied))
    return replace(
        batch,
        embryos=list(correction.embryos.values()),
        cycle_facts=[(_in_cohort(key, new_ids), facts) for key, facts in batch.cycle_facts],
        ambiguities=correction.ambiguities,
    )


class _Correction:
    """The sheets' rows are added first, and then the files."""

    def __init__(self, cycles: Mapping[Key, Facts], default: Key) -> None:
        self.cycles = cycles
        self.default = default
        self.embryos: dict[Key, Embryo] = {}
        self.ambiguities: list[str] = []
        self.first_lines: dict[tuple[Key, Position | str], Line] = {}
        """For each place in an embryo, the file or row that came there first."""

    def add(self, line: Line, row: CorrectionRow) -> None:
        key = row.key
        if not key.embryo_id:
            self.ambiguities.append(f"{_named(line)} needs an embryo id.")
        facts = self._facts_of(line, key)
        embryo = self.embryos.get(key.folded)
        if embryo is None:
            source = line.embryo if not line.file else Embryo(key, species=line.embryo.species)
            embryo = replace(source, key=key, facts=facts, pictures=[], time_lapse=None)
            self.embryos[key.folded] = embryo
        else:
            embryo.facts = of_embryo(facts) | embryo.facts
        first = self.first_lines.setdefault((key.folded, _add_file(embryo, line, row)), line)
        if first.embryo is not line.embryo:
            two = "files of one stage" if line.file else "rows"
            self.ambiguities.append(
                f"Two {two} are given as {key}: {_named(first)} and {_named(line)}. Correct or"
                " untick one."
            )

    def _facts_of(self, line: Line, key: Key) -> Facts:
        """Its cycle's go along, unless the batch has others for the cohort that it joins."""
        facts = line.embryo.facts
        cohort = key.cohort.folded
        has_moved = cohort != _with_default(line.embryo.key, self.default).cohort.folded
        if has_moved and cohort in self.cycles:
            facts = of_embryo(facts) | self.cycles[cohort]
        if line.file and line.embryo.is_listed:
            return dict(self.cycles.get(cohort) or of_cycle(facts))
        return dict(facts)


def _rows_go_along(former: Key, new: Key, questions: Questions) -> bool:
    text = f"The files of {former} were given to {str(new) or 'nobody'}. Are the rows wrong too?"
    choices: dict[str, str] = {Choice.YES: "Yes: they go along", Choice.KEEP: "No: they stay"}
    return questions.ask(Topic.MERGE, text, choices) == Choice.YES


def _named(line: Line) -> str:
    return line.file or line.embryo.first_row


def _in_cohort(key: Key, new_ids: NewIds) -> Key:
    return new_ids.get(key.cohort.folded, key)._replace(embryo_id=key.embryo_id)


def _cycle_facts(batch: Batch, default: Key, new_ids: NewIds) -> dict[Key, Facts]:
    """What the batch says of each cohort that keeps its ids, and of its patient."""
    cycles = {}
    for embryo in batch.embryos:
        cohort = _with_default(embryo.key, default).cohort.folded
        person = {name: embryo.facts[name] for name in OF_PATIENT if name in embryo.facts}
        if any(cohort) and cohort not in new_ids and (shared := of_cycle(embryo.facts) | person):
            cycles[cohort] = shared
    return cycles


def _with_default(key: Key, default: Key) -> Key:
    if key.patient_id:
        return key
    return Key(default.patient_id, default.cycle_id or key.cycle_id, key.embryo_id)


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
    unchosen = Moment.of_day(row.day) if row.day and not picture.stated else picture.moment
    if row.moment is not None and row.moment != unchosen:
        set_moment(picture, row.moment)
    if row.day:
        set_day(picture, row.day)
    embryo.pictures.append(picture)
    return Position.of(picture)
