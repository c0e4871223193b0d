"""The simulated clinic: a workspace of its own, filled and trained by the real code."""

from dataclasses import replace

from embryo_core.records.embryo import Batch
from embryo_core.records.words import Fate
from embryo_core.services import cohorts, decisions, imports, jobs, registry, research
from embryo_core.simulation import clinic
from embryo_core.storage.workspace import Workspace
from embryo_core.training.progress import TrainingProgress
from embryo_core.training.settings import Settings

FOLDER = "demo"
PAST, ANNOTATED, CURRENT = "Past transfers", "Annotated time-lapses", "This week"
TRANSFERS = 650
FAST = Settings(backbone="mobilenetv2")
MODELS = (
    (PAST, replace(FAST, name="demo-viability")),
    (PAST, replace(FAST, name="demo-fusion", recipe="fusion", picture_branch="backbone")),
    (PAST, replace(FAST, name="demo-clinical", recipe="clinical")),
    (PAST, replace(FAST, name="demo-gardner", recipe="gardner")),
    (ANNOTATED, replace(FAST, name="demo-stages", recipe="stages", folds=3)),
)


def open_demo(real: Workspace) -> Workspace:
    demo = Workspace(real.path / FOLDER, real.user)
    if not demo.is_demo:
        demo.prefer("simulated", True)
    return demo


def is_built(demo: Workspace) -> bool:
    return bool(demo.preference("built"))


def start_building(demo: Workspace) -> int:
    return jobs.start(demo, "demo", "Building the simulated clinic")


def build(demo: Workspace, watch: TrainingProgress, transfers: int = TRANSFERS) -> None:
    """Each step is safe to repeat, so a build that was stopped goes on from where it was."""
    imports.store(demo, Batch(clinic.past_transfers(transfers)), PAST, watch.progress)
    imports.store(demo, Batch(clinic.annotated_time_lapses(12)), ANNOTATED, watch.progress)
    for dataset, settings in MODELS:
        if settings.name not in [bundle.name for bundle in registry.own_models(demo)]:
            research.train(demo, dataset, settings, watch.about(settings.recipe))
        registry.activate(demo, settings.name)
    for kind, settings in (
        ("screening", FAST),
        ("grid", MODELS[2][1]),
        ("sizes", replace(MODELS[0][1], folds=3)),
    ):
        research.study(demo, kind, PAST, settings, watch)
    research.study(
        demo,
        "recipes",
        PAST,
        replace(FAST, folds=2, repeats=3, picture_branch="backbone"),
        watch,
        recipes=["viability", "clinical", "fusion"],
    )

    tested = ("euploid", "euploid", "mosaic", "aneuploid", "euploid")
    for embryos in (
        clinic.open_cohort("SIM-C", 4, seed=3),
        clinic.open_cohort("SIM-D", 4, seed=4, every=0.5),
        clinic.open_cohort("SIM-B", 6, seed=2, pgt=tested),
        clinic.open_cohort("SIM-A", 5, seed=1),
    ):
        (number,) = imports.store(demo, Batch(embryos), CURRENT, watch.progress).cohorts
        results = cohorts.ranked(
            demo, cohorts.embryos_of(demo, cohorts.find(demo, number)), watch.progress
        )
        if embryos[0].key.patient_id == "SIM-C":
            decisions.decide(demo, results, results[:1], Fate.TRANSFERRED, "Single fresh transfer.")
    demo.prefer("built", True)
