"""Fill the simulated clinic, through the same services as a real one."""

from collections.abc import Callable
from dataclasses import dataclass

from embryo_core.common.errors import UserError
from embryo_core.records.decision import Confirmation, ShownRow
from embryo_core.records.embryo import Batch, Embryo
from embryo_core.records.roles import Role, User
from embryo_core.records.words import Fate
from embryo_core.scoring.results import Result
from embryo_core.services import (
    archiving,
    cohorts,
    decisions,
    demo_workspace,
    importing,
    ranking,
    registry,
    studies,
    training,
)
from embryo_core.simulation import clinic
from embryo_core.storage.workspace import Workspace
from embryo_core.training.progress import TrainingProgress
from embryo_core.training.settings import Settings
from embryo_core.training.studies.results import StudyKind

PAST = "Past transfers"
ANNOTATED = "Annotated time-lapses"
CURRENT = "This week"
TRANSFERS = 650
ANNOTATED_RECORDINGS = 12

FAST = Settings(backbone="mobilenetv2")
VIABILITY = FAST.changed(name="demo-viability")
CLINICAL = FAST.changed(name="demo-clinical", recipe="clinical")
FUSION = FAST.changed(name="demo-fusion", recipe="fusion", picture_branch="backbone")
GARDNER = FAST.changed(name="demo-gardner", recipe="gardner")
STAGES = FAST.changed(name="demo-stages", recipe="stages", folds=3)


def build(
    demo: Workspace,
    user: User,
    progress: TrainingProgress,
    row_of: Callable[[Result], ShownRow],
    transfers: int = TRANSFERS,
) -> None:
    """Each step is safe to repeat, so a build that was stopped goes on from where it was.

    `row_of` gives an embryo's line of the ranking, for the decision that the demo holds.
    """
    if not demo_workspace.is_demo(demo):
        raise UserError("Simulated embryos stay in the demo.")
    # Any role may have the demo built, and there is nothing real in it to guard.
    builder = _Builder(demo, User(user.name, Role.ADMIN), progress)
    builder.archive(clinic.past_transfers(transfers), PAST)
    builder.archive(clinic.annotated_time_lapses(ANNOTATED_RECORDINGS), ANNOTATED)
    for settings in (VIABILITY, FUSION, CLINICAL, GARDNER):
        builder.train_and_activate(PAST, settings)
    builder.train_and_activate(ANNOTATED, STAGES)
    builder.run_studies()

    builder.store_and_rank(clinic.frozen_cohort("SIM-F", "1", 3, seed=7, pgt="pending"))
    builder.store_and_rank(clinic.frozen_cohort("SIM-E", "1", 2, seed=5, pgt="euploid"))
    builder.store_and_rank(clinic.frozen_cohort("SIM-E", "2", 3, seed=6, thawed_days_ago=15))
    decided = builder.store_and_rank(clinic.open_cohort("SIM-C", 4, seed=3))
    shown = {result: row_of(result) for result in decided}
    said = Confirmation("Single fresh transfer.")
    decisions.decide(demo, builder.user, shown, decided[:1], Fate.TRANSFERRED, said)
    pgt = ("euploid", "euploid", "mosaic", "aneuploid", "euploid")
    builder.store_and_rank(clinic.open_cohort("SIM-D", 4, seed=4, every=0.5))
    builder.store_and_rank(clinic.open_cohort("SIM-B", 6, seed=2, pgt=pgt))
    builder.store_and_rank(clinic.open_cohort("SIM-A", 5, seed=1))
    demo_workspace.mark_built(demo)


@dataclass(frozen=True)
class _Builder:
    demo: Workspace
    user: User
    progress: TrainingProgress

    def store(self, embryos: list[Embryo], dataset: str) -> importing.Imported:
        models = registry.active_models(self.demo)
        # The events are found later, and only once, by the demo's own stage model.
        return importing.import_batch(
            self.demo,
            self.user,
            models,
            Batch(embryos),
            dataset,
            self.progress.progress,
            find_events=False,
        )

    def archive(self, embryos: list[Embryo], dataset: str) -> None:
        if act := self.store(embryos, dataset).act:
            archiving.set_archive(self.demo, self.user, act, True)

    def store_and_rank(self, cohort: list[Embryo]) -> list[Result]:
        (number,) = self.store(cohort, CURRENT).cohorts
        stored = cohorts.embryos_of(
            self.demo, self.user, cohorts.find(self.demo, self.user, number)
        )
        models = registry.active_models(self.demo)
        return ranking.rank(self.demo, self.user, models, stored, self.progress.progress)

    def train_and_activate(self, dataset: str, settings: Settings) -> None:
        if settings.name not in [bundle.name for bundle in registry.lab_models(self.demo)]:
            progress = self.progress.about(settings.recipe)
            training.train(self.demo, self.user, dataset, settings, progress)
        registry.activate(self.demo, self.user, settings.name)

    def run_studies(self) -> None:
        plans = {
            StudyKind.SCREENING: FAST,
            StudyKind.GRID: CLINICAL,
            StudyKind.SIZES: VIABILITY.changed(folds=3),
            StudyKind.RECIPES: FAST.changed(folds=2, repeats=3, picture_branch="backbone"),
        }
        for kind, settings in plans.items():
            recipes = ["viability", "clinical", "fusion"] if kind is StudyKind.RECIPES else []
            study = studies.StudyPlan(study=kind, dataset=PAST, settings=settings, recipes=recipes)
            studies.run(self.demo, self.user, study, self.progress)
