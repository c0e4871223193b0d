"""Commands that evaluate, report and compare."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated

import typer

from embryo_core.cli.console import Dataset, progress, say
from embryo_core.common.errors import UserError
from embryo_core.records.roles import OWNER

app = typer.Typer()

Against = Annotated[
    list[str] | None,
    typer.Option(metavar="COLUMN", help="Test it against a column of scores, or the grade."),
]

Target = Annotated[str, typer.Option(help="The column to predict.")]
Positive = Annotated[str, typer.Option(help="Its positive value. Yes and good by default.")]
Negative = Annotated[str, typer.Option(help="Its negative value.")]
Folds = Annotated[int, typer.Option(help="Cross-validation folds, by patient.")]
AsPublished = Annotated[
    bool, typer.Option("--as-published", help="The paper's method, on the known outcomes alone.")
]
Backbone = Annotated[str, typer.Option(help="dinov2 travels between labs; mobilenetv2 is faster.")]


@app.command()
def evaluate(
    model: str,
    dataset: Annotated[
        str | None, typer.Option(help="Test on this dataset, not out of fold.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Every figure, as JSON.")] = False,
    target: Annotated[
        str, typer.Option(help="The dataset's outcome column, if not the model's own.")
    ] = "",
    positive: Positive = "",
    negative: Negative = "",
    against: Against = None,
    only: Annotated[
        list[str] | None,
        typer.Option(metavar="SUBGROUP", help='Judge it on a subgroup, such as "day 5".'),
    ] = None,
) -> None:
    """Show how well a model does on embryos that it has not seen."""
    from embryo_core.cli import saving
    from embryo_core.reports.evaluation_lines import evaluation_lines
    from embryo_core.reports.evaluation_values import evaluation_values
    from embryo_core.services import evaluations, registry
    from embryo_core.services.judging import judging
    from embryo_core.storage.workspace import Workspace

    workspace = Workspace.at_home()
    bundle = registry.find(workspace, model)
    outcome = None
    if target or positive or negative:
        column = target or bundle.card.target
        outcome = evaluations.OtherOutcome(target=column, positive=positive, negative=negative)
    with progress() as report, judging(workspace, OWNER, bundle, dataset, outcome, report) as found:
        values = evaluation_values(found, against or (), only or ())
    say_left_out(values.get("excluded", {}))
    if as_json:
        saving.print_json(json.dumps(values, indent=1))
    else:
        print(*evaluation_lines(values), sep="\n")


@app.command()
def report(
    model: str,
    dataset: Annotated[
        str | None, typer.Option(help="Of its evaluation on this dataset, not out of fold.")
    ] = None,
    output: Annotated[Path | None, typer.Option(help="MODEL-report.html by default.")] = None,
    against: Against = None,
) -> None:
    """Write a model's report along TRIPOD+AI, as one HTML file."""
    from embryo_core.cli import saving
    from embryo_core.reports.model_report.page import model_report
    from embryo_core.services import registry, reporting
    from embryo_core.storage.workspace import Workspace

    workspace = Workspace.at_home()
    bundle = registry.find(workspace, model)
    output = saving.path_for(output or Path(f"{bundle.name}-report.html"))
    if not output.parent.is_dir():
        raise UserError(f"There is no folder {output.parent}.")
    findings = reporting.findings(workspace, OWNER, bundle, dataset)
    output.write_bytes(model_report(findings, against or ()))
    print(output)


@app.command()
def compare(
    recipes: Annotated[list[str], typer.Argument(help="Two or more recipes.")],
    dataset: Dataset,
    target: Target = "live_birth",
    positive: Positive = "",
    negative: Negative = "",
    backbone: Backbone = "dinov2_int8",
    folds: Folds = 2,
    repeats: Annotated[int, typer.Option(help="Rounds of folds.")] = 10,
    seed: int = 0,
    as_published: AsPublished = False,
) -> None:
    """Run recipes on the same folds, and print their figures and Friedman's test as JSON."""
    from embryo_core.cli import saving
    from embryo_core.services import studies
    from embryo_core.storage.workspace import Workspace
    from embryo_core.training.progress import TrainingProgress
    from embryo_core.training.settings import Settings
    from embryo_core.training.studies.results import StudyKind

    settings = Settings(
        target=target,
        positive=positive,
        negative=negative,
        backbone=backbone,
        folds=folds,
        repeats=repeats,
        seed=seed,
        as_published=as_published,
    )
    study = studies.StudyPlan(
        study=StudyKind.RECIPES, dataset=dataset, settings=settings, recipes=recipes
    )
    with progress() as report:
        result = studies.run(Workspace.at_home(), OWNER, study, TrainingProgress(report))
    saving.print_json(json.dumps(result.model_dump(mode="json", exclude={"curves"}), indent=1))


def say_left_out(counts: Mapping[str, int]) -> None:
    say(*(f"Left out {count}: {why}." for why, count in counts.items()))
