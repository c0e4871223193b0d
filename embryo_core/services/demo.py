"""Fill the simulated clinic: its first cohort at once, and then the rest, step by step."""

from collections.abc import Callable
from typing import NamedTuple

from embryo_core.common.errors import UserError
from embryo_core.records.decision import ShownRow
from embryo_core.records.embryo import Embryo
from embryo_core.records.roles import Role, User
from embryo_core.scoring.results import Result
from embryo_core.services import demo_history, demo_workspace
from embryo_core.services.demo_builder import Builder
from embryo_core.simulation import clinic, research
from embryo_core.storage.workspace import Workspace
from embryo_core.training.progress import TrainingProgress
from embryo_core.training.settings import Settings
from embryo_core.training.studies.results import StudyKind

CURRENT = "This week"
PAST = "Past transfers"
ANNOTATED = "Annotated time-lapses"
CULTURED = "Whole cohorts"
SECOND_SITE = "Second site"

TRANSFERS = 500
ANNOTATED_RECORDINGS = 12
# The window scan needs ten births among them.
FEWEST_FILMED = 30

FAST = Settings(backbone="mobilenetv2")
FEW_FOLDS = FAST.changed(folds=3)
VIABILITY = FAST.changed(name="demo-viability")
CLINICAL = FAST.changed(name="demo-clinical", recipe="clinical")
FUSION = FAST.changed(name="demo-fusion", recipe="fusion", picture_branch="backbone")
GARDNER = FAST.changed(name="demo-gardner", recipe="gardner")
STAGES = FAST.changed(name="demo-stages", recipe="stages", folds=3)
MODELS = [settings.name for settings in (STAGES, VIABILITY, FUSION, CLINICAL, GARDNER)]


class Step(NamedTuple):
    title: str
    """It is shown while the step is taken, and kept once it is done."""
    take: Callable[[Builder], None]


def _first_cohort(builder: Builder) -> None:
    builder.store(clinic.open_cohort(demo_workspace.FIRST_PATIENT, 5, seed=1), CURRENT)


def _this_week(builder: Builder) -> None:
    pgt = ("euploid", "euploid", "mosaic", "aneuploid", "euploid")
    for cohort in (
        clinic.frozen_cohort("SIM-F", "1", 3, seed=7, pgt="pending"),
        clinic.frozen_cohort("SIM-E", "1", 2, seed=5, pgt="euploid"),
        clinic.frozen_cohort("SIM-E", "2", 3, seed=6, thawed_days_ago=15),
        clinic.open_cohort("SIM-C", 4, seed=3),
        clinic.open_cohort("SIM-B", 6, seed=2, pgt=pgt),
        clinic.open_cohort("SIM-D", 4, seed=4, every=0.5),
    ):
        builder.store(cohort, CURRENT)


def _stages(builder: Builder) -> None:
    """Before other recordings come, so that their events are found only once."""
    builder.store(clinic.annotated_time_lapses(ANNOTATED_RECORDINGS), ANNOTATED, is_archive=True)
    builder.train(ANNOTATED, STAGES)
    builder.activate([STAGES.name], own=MODELS)


def _past(transfers: int) -> list[Embryo]:
    return [
        *clinic.past_transfers(transfers),
        *research.repeated_transfers(transfers // 8),
        *research.recent_transfers(transfers // 10),
        *research.filmed_transfers(max(transfers // 10, FEWEST_FILMED)),
    ]


def _activate(builder: Builder) -> None:
    """All at once, so that the scores on a user's screen change only once."""
    builder.activate(MODELS[1:], own=MODELS)
    builder.rank(CURRENT)


def _studies(builder: Builder) -> None:
    builder.study(StudyKind.SCREENING, PAST, FAST)
    builder.study(StudyKind.GRID, PAST, CLINICAL)
    builder.study(StudyKind.SIZES, PAST, VIABILITY.changed(folds=3))
    compared = FAST.changed(folds=2, repeats=3, picture_branch="backbone")
    builder.study(StudyKind.RECIPES, PAST, compared, ["viability", "clinical", "fusion"])


def _second_site(builder: Builder) -> None:
    transfers = clinic.past_transfers(builder.transfers // 5, seed=1, prefix="SIM-S")
    builder.store(transfers, SECOND_SITE, is_archive=True)
    builder.evaluate(VIABILITY.name, SECOND_SITE)


def _whole_cohorts(builder: Builder) -> None:
    builder.store(research.cultured_cohorts(builder.transfers // 12), CULTURED, is_archive=True)


def _earlier_months(builder: Builder) -> None:
    cohorts = max(demo_history.COHORTS_A_MONTH * builder.transfers // TRANSFERS, 1)
    report = builder.progress.progress
    demo_history.add_history(builder.demo, builder.user, builder.row_of, report, cohorts)


FIRST_COHORT = Step("The first cohort", _first_cohort)
THIS_WEEK = Step("This week's cohorts", _this_week)
PAST_EVENTS = Step("Events of past transfers", lambda builder: builder.find_events(PAST))
ACTIVATING = Step("Activating the models", _activate)
EARLIER_MONTHS = Step("Earlier months' decisions", _earlier_months)
STEPS = [
    FIRST_COHORT,
    THIS_WEEK,
    Step("A model of stages", _stages),
    Step("This week's scores", lambda builder: builder.rank(CURRENT)),
    Step(
        "Past transfers",
        lambda builder: builder.store(_past(builder.transfers), PAST, is_archive=True),
    ),
    PAST_EVENTS,
    Step("A model of pictures", lambda builder: builder.train(PAST, VIABILITY)),
    Step("A model of pictures and factors", lambda builder: builder.train(PAST, FUSION)),
    Step("A model of factors", lambda builder: builder.train(PAST, CLINICAL)),
    Step("A model of grades", lambda builder: builder.train(PAST, GARDNER)),
    ACTIVATING,
    Step("A decision", lambda builder: builder.transfer_the_first("SIM-C", CURRENT)),
    EARLIER_MONTHS,
    Step("Whole cohorts", _whole_cohorts),
    Step("Studies", _studies),
    Step("A second site", _second_site),
    Step("The window scan", lambda builder: builder.study(StudyKind.WINDOWS, PAST, FEW_FOLDS)),
]


def begin(demo: Workspace, user: User, row_of: Callable[[Result], ShownRow]) -> None:
    """Store the first cohort, which is quick enough for a page to wait for."""
    _take(FIRST_COHORT, _builder(demo, user, TrainingProgress(), row_of, TRANSFERS))


def build(
    demo: Workspace,
    user: User,
    progress: TrainingProgress,
    row_of: Callable[[Result], ShownRow],
    transfers: int = TRANSFERS,
) -> None:
    """Take the steps that are left, so that a build that was stopped goes on from where it was.

    `row_of` gives an embryo's line of the ranking, for the decision that the demo holds.
    """
    builder = _builder(demo, user, progress, row_of, transfers)
    for step in STEPS:
        _take(step, builder)
    demo_workspace.mark_built(demo)


def steps_left(demo: Workspace) -> list[Step]:
    if demo_workspace.is_built(demo):
        return []
    done = demo_workspace.steps_done(demo)
    return [step for step in STEPS if step.title not in done]


def _builder(
    demo: Workspace,
    user: User,
    progress: TrainingProgress,
    row_of: Callable[[Result], ShownRow],
    transfers: int,
) -> Builder:
    if not demo_workspace.is_demo(demo):
        raise UserError("Simulated embryos stay in the demo.")
    # Any role may have the demo built, and there is nothing real in it to guard.
    return Builder(demo, User(user.name, Role.ADMIN), progress, row_of, transfers)


def _take(step: Step, builder: Builder) -> None:
    if step in steps_left(builder.demo):
        builder.progress.progress(step.title, 0, 1)
        step.take(builder)
        demo_workspace.mark_step_done(builder.demo, step.title)
