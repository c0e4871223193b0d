"""Store a batch in one transaction, or show beforehand what that would change."""

import json
from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from typing import Any

from embryo_core.common import limits
from embryo_core.common.errors import UnusablePictureError, UserError
from embryo_core.common.files import File
from embryo_core.common.parallel import in_parallel
from embryo_core.common.progress import Progress, unwatched
from embryo_core.records.columns import Facts, Value, label, of_cycle, updated
from embryo_core.records.embryo import Batch, Embryo, Key, Picture
from embryo_core.records.outcomes import cycle_row_for
from embryo_core.records.roles import Right
from embryo_core.records.time_lapse import Frame, Source, TimeLapse
from embryo_core.services.recognition import recognise
from embryo_core.storage import originals, rows
from embryo_core.storage.workspace import Workspace, now


@dataclass(frozen=True)
class Change:
    embryo: Key
    what: str
    old: Value | None
    new: Value

    def __str__(self) -> str:
        return (
            f"{self.embryo}: {self.what} {'' if self.old is None else f'{self.old} -> '}{self.new}"
        )


@dataclass
class Imported:
    added: int = 0
    changes: list[Change] = field(default_factory=list)
    """To embryos that were already stored."""
    cohorts: list[int] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)


def store(
    workspace: Workspace,
    batch: Batch,
    dataset: str,
    progress: Progress = unwatched,
    preview: bool = False,
) -> Imported:
    """With `preview`, nothing is kept."""
    workspace.require(Right.IMPORT)
    dataset = dataset.strip()
    if not 0 < len(dataset) <= limits.ID_LENGTH:
        raise UserError(f"A dataset's name has 1 to {limits.ID_LENGTH} characters.")
    batch.settled()
    with nullcontext() if preview else workspace.lock("originals"):
        try:
            problems = _keep_files(workspace, batch, progress, write=not preview)
            with workspace.writing(keep=not preview):
                return _Import(workspace, dataset, problems).run(batch, progress)
        except Exception:
            if not preview:
                originals.sweep(workspace)
            raise


def _keep_files(workspace: Workspace, batch: Batch, progress: Progress, write: bool) -> list[str]:
    """Set each picture's and frame's digest. One that cannot be read is left without."""

    def files() -> Iterator[tuple[Any, str, File, int]]:
        for embryo in batch.embryos:
            recording = embryo.time_lapse or TimeLapse("")
            items: list[Picture | Frame] = [*embryo.pictures, *recording.frames]
            for item in items:
                if item.file and (write or not item.digest):
                    yield item, "digest", item.file, limits.PICTURE_BYTES
            if recording.video:
                yield recording, "video_digest", recording.video, limits.VIDEO_BYTES

    def keep(job: tuple[Any, str, File, int]) -> str:
        item, attribute, file, limit = job
        try:
            setattr(item, attribute, originals.keep(workspace, file, limit, write))
        except UnusablePictureError as error:
            setattr(item, attribute, "")
            return f"{file.name}: {error}"
        return ""

    total, problems = sum(1 for _ in files()), []
    for done, problem in enumerate(in_parallel(keep, files()), 1):
        progress("Storing files", done, total)
        problems += [problem] * bool(problem)
    return problems


class _Import:
    def __init__(self, workspace: Workspace, dataset: str, problems: list[str]) -> None:
        self.workspace, self.dataset, self.report = workspace, dataset, Imported(problems=problems)
        insert = "INSERT INTO imports (at, user, dataset) VALUES (?, ?, ?)"
        self.id = workspace.db.execute(insert, (now(), workspace.user.name, dataset)).lastrowid or 0
        self.cohorts: dict[Key, int] = {}
        self.touched: dict[int, Facts] = {}
        """For each cohort, what the batch says of its whole cycle."""
        self.missing: list[str] = []
        self.matched: set[int | None] = set()
        self.added: set[int | None] = set()

    def run(self, batch: Batch, progress: Progress) -> Imported:
        workspace, db = self.workspace, self.workspace.db
        is_first = not workspace.column("SELECT 1 FROM embryos LIMIT 1")
        # All are recognised before any is written, so that none is taken for another of the batch.
        pairs = []
        for new in batch.embryos:
            new = replace(new, pictures=[picture for picture in new.pictures if picture.digest])
            old = None if is_first else recognise(workspace, new, self.dataset, self.matched)
            self.matched.add(old.id if old else None)
            pairs.append((new, old))
        for new, old in pairs:
            if old and old.cohort and new.key.folded.cohort == old.key.folded.cohort:
                self.cohorts.setdefault(new.key.folded.cohort, old.cohort)
        for done, (new, old) in enumerate(pairs, 1):
            self._store(new, old)
            progress("Storing embryos", done, len(pairs))
        self._spread_cycle_facts(batch)
        rows.drop_empty_cohorts(workspace)
        if missing := self.missing:
            self.report.problems.append(
                f"Stored without a picture, as it was not among the files: {', '.join(missing[:8])}"
                f"{f' and {len(missing) - 8} more' * (len(missing) > 8)}."
            )
        self.report.added, self.report.cohorts = len(self.added), list(self.touched)
        query = (
            "SELECT 1 FROM import_changes WHERE import = ?1 UNION SELECT 1 FROM dataset_embryos"
            " WHERE import = ?1"
        )
        if workspace.column(query, self.id):
            workspace.log(
                "imported",
                f"import {self.id}: {len(self.added)} embryos added, {len(self.report.changes)}"
                " changes",
            )
        else:
            db.execute("DELETE FROM imports WHERE id = ?", (self.id,))
        return self.report

    def _cohort(self, key: Key) -> int:
        if key.folded.cohort not in self.cohorts:
            self.cohorts[key.folded.cohort] = rows.cohort_for(self.workspace, key)
        return self.cohorts[key.folded.cohort]

    def _store(self, new: Embryo, old: Embryo | None) -> None:
        if old is None:
            embryo = replace(
                new, id=None, cohort=self._cohort(new.key), version=0, pictures=[], time_lapse=None
            )
            self._save(embryo, None)
            self.added.add(embryo.id)
        else:
            key = Key(*(ours or theirs for ours, theirs in zip(old.key, new.key, strict=True)))
            if key != old.key and new.key.folded.embryo_id not in map(rows.name_key, new.wanted):
                key = key._replace(embryo_id=new.key.embryo_id)
            cohort = old.cohort if key == old.key else self._cohort(key)
            embryo = replace(
                old,
                key=key,
                cohort=cohort,
                facts=updated(old.facts, new.facts),
                species=new.species or old.species,
            )
        arrived = self._store_files(embryo, new)
        if old:
            self._update(embryo, old, arrived)
        self.workspace.db.execute(
            "INSERT OR IGNORE INTO dataset_embryos VALUES (?, ?, ?)",
            (self.dataset, embryo.id, self.id),
        )
        self.missing += new.wanted[:1] * (old is None)
        shared = self.touched.setdefault(embryo.cohort or 0, {})
        for name, value in of_cycle(new.facts).items() if embryo.key.cycle_id else ():
            if shared.setdefault(name, value) != value:
                raise UserError(
                    f'"{label(name)}" is given as both {shared[name]} and {value} for the stored'
                    f" {embryo.key.cohort}."
                )

    def _store_files(self, embryo: Embryo, new: Embryo) -> list[str]:
        """Add what the embryo does not have yet, and name it."""
        arrived = []
        known: dict[tuple[str, object], Picture] = {(p.digest, p.plane): p for p in embryo.pictures}
        for picture in new.pictures:
            same = known.get((picture.digest, picture.plane))
            if same is None or (picture.stated and same.stated and picture.moment != same.moment):
                rows.write_picture(
                    self.workspace, embryo, replace(picture, id=None, arrival=self.id)
                )
                arrived.append(picture.file.name)
            elif picture.stated and not same.stated:
                rows.write_picture(
                    self.workspace,
                    embryo,
                    replace(same, moment=picture.moment, day=picture.day, stated=True),
                )
                arrived.append(f"{picture.file.name} as {picture.moment}")
        if new.time_lapse and (recording := _joined(embryo.time_lapse, new.time_lapse)):
            self.workspace.db.execute(
                "INSERT INTO replaced_time_lapses SELECT ?, * FROM time_lapses WHERE embryo = ?",
                (self.id, embryo.id),
            )
            rows.write_time_lapse(self.workspace, embryo, recording, self.id)
            arrived.append(recording.name)
        return arrived

    def _update(self, embryo: Embryo, old: Embryo, arrived: list[str]) -> None:
        def described(own: Embryo) -> Facts:
            return {"ids": str(own.key), "species": str(own.species)} | {
                label(n): v for n, v in own.facts.items()
            }

        before = described(old)
        changes = [
            Change(old.key, n, before.get(n), v)
            for n, v in described(embryo).items()
            if before.get(n) != v
        ]
        changes += [Change(old.key, "new file", None, name) for name in arrived]
        if changes:
            self._save(embryo, old)
            self.report.changes += changes if embryo.id not in self.added else []

    def _save(self, embryo: Embryo, old: Embryo | None) -> None:
        rows.write(self.workspace, embryo)
        before = old and json.dumps(
            [
                old.key,
                old.cohort,
                old.species,
                old.facts,
                old.version,
                [(p.moment, p.day, p.stated, p.id) for p in old.pictures],
            ]
        )
        self.workspace.db.execute(
            "INSERT INTO import_changes VALUES (?1, ?2, ?3, ?4) ON CONFLICT DO UPDATE SET version"
            " = ?4",
            (self.id, embryo.id, before, embryo.version),
        )

    def _spread_cycle_facts(self, batch: Batch) -> None:
        """To the stored embryos of each cycle as well, and from them to the new ones."""
        for cohort, said in self.touched.items():
            if self.workspace.column("SELECT cycle_id FROM cycles WHERE id = ?", cohort) != [""]:
                siblings = rows.load(self.workspace, "e.cycle = ?", cohort, time_lapses=False)
                shared = {
                    n: v for sibling in siblings for n, v in of_cycle(sibling.facts).items()
                } | said
                for sibling in siblings:
                    self._update(replace(sibling, facts=sibling.facts | shared), sibling, [])
        for key, facts in batch.cycle_facts:
            ids = {
                "p.patient_key = ?": key.folded.patient_id,
                "c.cycle_key = ?": key.folded.cycle_id,
            }
            given = {test: id_ for test, id_ in ids.items() if id_}
            embryos = rows.load(
                self.workspace, " AND ".join(given), *given.values(), time_lapses=False
            )
            cohorts = {embryo.cohort or 0 for embryo in embryos}
            if len(cohorts) > 1 and not cohorts.isdisjoint(self.touched):
                embryos = [embryo for embryo in embryos if embryo.cohort in self.touched]
            elif len(cohorts) != 1:
                self.report.problems.append(
                    f"The row for {key} fits {len(cohorts)} stored cycles, and was left out."
                )
                continue
            own = cycle_row_for(facts, [embryo.facts for embryo in embryos])
            if not any(facts.keys() <= part.keys() for part in own):
                self.report.problems.append(
                    f"The outcome of {key} was left out: the row does not say which embryo was"
                    " transferred."
                )
            for embryo, part in zip(embryos, own, strict=True):
                # An embryo's own row in this batch outranks the cycle's.
                in_batch = embryo.id in self.added or embryo.id in self.matched
                self._update(
                    replace(embryo, facts=part | embryo.facts if in_batch else embryo.facts | part),
                    embryo,
                    [],
                )
                self.touched.setdefault(embryo.cohort or 0, {})


def _joined(old: TimeLapse | None, new: TimeLapse) -> TimeLapse | None:
    """The recording to store, or None if there is nothing new. One exported later may be longer."""
    if new.video:
        fresh = bool(new.video_digest) and not (old and old.video_digest == new.video_digest)
        frames = new.frames if fresh or not old or (new.clock and not old.clock) else old.frames
    else:
        known = {frame.number: frame for frame in old.frames if frame.digest} if old else {}
        fresh = any(f.digest and f.number not in known for f in new.frames)
        own = {f.number: f for f in new.frames if f.digest}
        frames = [frame for _, frame in sorted((known | own).items())]
    if old is None:
        return replace(new, frames=frames) if fresh else None
    events = new.events | {
        name: e for name, e in old.events.items() if e.source == Source.CONFIRMED
    }
    if not fresh and (old.clock or not new.clock) and events.items() <= old.events.items():
        return None
    return replace(new, frames=frames, events=events, analysed=False)
