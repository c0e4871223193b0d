"""Find stored cohorts and rank them."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from embryo_core.common.errors import UserError
from embryo_core.common.progress import Progress, unwatched
from embryo_core.records.embryo import Embryo, Key
from embryo_core.records.roles import Right
from embryo_core.records.words import STAGE, Moment
from embryo_core.scoring.analysis import with_check
from embryo_core.scoring.ranking import rank
from embryo_core.scoring.results import Result
from embryo_core.scoring.scorer import examine, needs_of, score_embryos, scoring_models
from embryo_core.services import registry, time_lapses
from embryo_core.storage import rows
from embryo_core.storage.embeddings import StoredEmbeddings
from embryo_core.storage.workspace import Workspace, local

QUICK_PICTURES = 40
SUMMARY = (
    "SELECT c.id, p.patient_id, c.cycle_id, c.created, c.updated, c.patient, "
    "(SELECT COUNT(*) FROM embryos WHERE cycle = c.id) "
    "FROM cycles c LEFT JOIN patients p ON p.id = c.patient"
)


@dataclass(frozen=True)
class Cohort:
    id: int
    key: Key
    created: datetime
    updated: datetime
    patient: int | None
    size: int

    @property
    def title(self) -> str:
        cycle = (
            f"cycle {self.key.cycle_id}"
            if self.key.cycle_id
            else f"upload {self.id} of {self.created:%d %b %Y}"
        )
        return (
            f"{self.key.patient_id}, {cycle}"
            if self.key.patient_id
            else cycle[0].upper() + cycle[1:]
        )


def _cohorts(workspace: Workspace, where: str, *values: object, limit: int = 100) -> list[Cohort]:
    workspace.require(Right.SEE_PATIENTS)
    found = workspace.db.execute(
        f"{SUMMARY} WHERE {where} ORDER BY c.updated DESC LIMIT {limit:d}", values
    )
    return [
        Cohort(id_, Key(name or "", cycle), local(created), local(updated), patient, size)
        for id_, name, cycle, created, updated, patient, size in found
    ]


def search(workspace: Workspace, text: str = "", limit: int = 12) -> list[Cohort]:
    """The latest cohorts with the text in a patient, cycle or embryo id; exact matches first."""
    text = text.strip().casefold()
    if not text:
        return _cohorts(workspace, "1", limit=limit)
    exact = _cohorts(workspace, "p.patient_key = ?1 OR c.cycle_key = ?1", text, limit=limit)
    where = (
        "instr(p.patient_key, ?1) OR instr(c.cycle_key, ?1) "
        "OR c.id IN (SELECT cycle FROM embryos WHERE instr(embryo_key, ?1))"
    )
    return list(dict.fromkeys(exact + _cohorts(workspace, where, text, limit=limit)))[:limit]


def find(workspace: Workspace, number: int) -> Cohort:
    if not (found := _cohorts(workspace, "c.id = ?", number)):
        raise UserError("That cohort is no longer here.")
    return found[0]


def exists(workspace: Workspace, number: int) -> bool:
    return bool(_cohorts(workspace, "c.id = ?", number))


def with_time_lapses(workspace: Workspace) -> list[Cohort]:
    return _cohorts(
        workspace, "c.id IN (SELECT cycle FROM embryos JOIN time_lapses ON embryo = id)", limit=6
    )


def of_patient(workspace: Workspace, cohort: Cohort) -> list[Cohort]:
    return _cohorts(workspace, "c.patient = ?", cohort.patient) or [cohort]


def embryos_of(workspace: Workspace, cohort: Cohort, across_cycles: bool = False) -> list[Embryo]:
    """The cohort, or the patient's frozen embryos from every cycle."""
    workspace.require(Right.SEE_PATIENTS)
    if not across_cycles:
        return rows.load(workspace, "e.cycle = ?", cohort.id)
    return [
        e
        for e in rows.load(workspace, "c.patient = ?", cohort.patient)
        if e.facts.get("fate") == "frozen"
    ]


def is_long_work(workspace: Workspace, embryos: Sequence[Embryo]) -> bool:
    """Whether ranking would keep a page waiting, and so is a job's to prepare."""
    panel = registry.panel(workspace)
    if any(
        e.time_lapse and not e.time_lapse.analysed and (e.species, STAGE) in panel for e in embryos
    ):
        return True
    needs, cache = needs_of(scoring_models(panel)), StoredEmbeddings(workspace)
    return (
        sum(
            not cache.has(picture, with_check(needs.get((str(embryo.species), moment), ())))
            for embryo in embryos
            for moment in Moment
            for picture in embryo.pictures_of(moment)[:1]
        )
        > QUICK_PICTURES
    )


def prepare(
    workspace: Workspace, embryos: Sequence[Embryo], progress: Progress = unwatched
) -> None:
    """Do the slow part of ranking, and keep it."""
    time_lapses.bring_up_to_date(workspace, embryos, progress)
    needs = needs_of(scoring_models(registry.panel(workspace)))
    for _ in examine(embryos, needs, StoredEmbeddings(workspace), progress):
        pass


def ranked(
    workspace: Workspace, embryos: Sequence[Embryo], progress: Progress = unwatched
) -> list[Result]:
    """Rank the embryos against each other, each species apart, with the active models."""
    workspace.require(Right.SEE_PATIENTS)
    time_lapses.bring_up_to_date(workspace, embryos, progress)
    panel, policy = registry.panel(workspace), registry.policy(workspace)
    results = score_embryos(embryos, panel, StoredEmbeddings(workspace), progress)
    for result in results:
        _flag_picture_of_another(workspace, result)
    kinds = dict.fromkeys(result.species for result in results)
    return [
        own
        for kind in kinds
        for own in rank([r for r in results if r.species == kind], panel, policy)
    ]


def _flag_picture_of_another(workspace: Workspace, result: Result) -> None:
    if result.main and not result.main.refusal:
        query = (
            "SELECT 1 FROM pictures JOIN embryos e ON e.id = embryo WHERE digest = ? AND cycle != ?"
            " LIMIT 1"
        )
        others = workspace.column(query, result.main.picture.digest, result.embryo.cohort)
        if others and not any(flag.startswith("The same picture") for flag in result.flags):
            result.flags.append("The same picture is stored for an embryo of another cohort.")
