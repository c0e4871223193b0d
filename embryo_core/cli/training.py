"""The command that trains a model."""

from typing import Annotated

import typer

from embryo_core.cli.console import Dataset, progress, say
from embryo_core.cli.research import (
    AsPublished,
    Backbone,
    Folds,
    Negative,
    Positive,
    Target,
    say_left_out,
)
from embryo_core.records.roles import OWNER
from embryo_core.records.words import Moment, Species

app = typer.Typer()

SETTING_OF_OPTION = {"moment": "moments", "factor": "factors"}


@app.command()
def train(
    context: typer.Context,
    recipe: Annotated[
        str,
        typer.Argument(
            help=(
                "A goal, which picks the recipe: births, blastocysts, grades or events. Or a"
                " recipe: viability, best, stages, fusion, combination, clinical, timings,"
                " recalibrated, gardner, dl, b1dl, b2dl, lenet or alexnet."
            )
        ),
    ],
    dataset: Dataset,
    name: Annotated[str, typer.Option(help="The new model's name.")],
    target: Target = "live_birth",
    positive: Positive = "",
    negative: Negative = "",
    moment: Annotated[
        list[Moment] | None,
        typer.Option(help="Repeat for several. By default, all with enough pictures."),
    ] = None,
    backbone: Backbone = "dinov2_int8",
    folds: Folds = 5,
    repeats: Annotated[
        int | None,
        typer.Option(help="Heads a fold (50); for best and the networks, rounds of folds (1)."),
    ] = None,
    seed: int = 0,
    species: Species | None = None,
    hold_out: Annotated[
        bool, typer.Option("--hold-out", help="Test on one fixed fold, not on each in turn.")
    ] = False,
    by_date: Annotated[
        bool,
        typer.Option("--by-date", help="Learn from earlier transfers, and test on the latest."),
    ] = False,
    augment: Annotated[
        bool, typer.Option(help="Learn from turned and mirrored pictures too.")
    ] = True,
    transfer_units: Annotated[
        int,
        typer.Option(
            help="Early moments go through a stage classifier's hidden layer: 100, 320, 640 or 960."
        ),
    ] = 0,
    boy_girl_twins_only: Annotated[
        bool, typer.Option("--boy-girl-twins-only", help="Count twins as two births only then.")
    ] = False,
    picture_branch: Annotated[
        str, typer.Option(help="For fusion: auto, backbone or cnn.")
    ] = "auto",
    refit_curves: Annotated[
        bool, typer.Option("--refit-curves", help="Fit the factors' curves to this dataset.")
    ] = False,
    timings: Annotated[
        bool, typer.Option("--timings", help="For fusion and clinical: learn from timings too.")
    ] = False,
    l2: Annotated[
        float | None, typer.Option(help="For the factor recipes. By default it is validated.")
    ] = None,
    best_offsets: Annotated[
        bool,
        typer.Option(
            "--best-offsets", help="For viability: cut time-lapses where it predicts best."
        ),
    ] = False,
    all_backbones: Annotated[
        bool, typer.Option("--all-backbones", help="For gardner: the two networks of best.")
    ] = False,
    factor: Annotated[
        list[str] | None,
        typer.Option(help="For fusion and clinical: a further column, timing or pgt. Repeat it."),
    ] = None,
    start_from: Annotated[
        str, typer.Option(help="A model, or none. By default, the starter and published figures.")
    ] = "",
    as_published: AsPublished = False,
) -> None:
    """Train a model on a stored dataset. It is not activated."""
    from embryo_core.reports.model_tables import headline
    from embryo_core.reports.training_wording import about_training
    from embryo_core.services import evaluations, training
    from embryo_core.storage.workspace import Workspace
    from embryo_core.training.progress import TrainingProgress

    options = {
        SETTING_OF_OPTION.get(option, option): value
        for option, value in context.params.items()
        if option not in ("recipe", "dataset") and _was_given(context, option)
    }
    workspace = Workspace.at_home()
    settings = training.settings_for(workspace, OWNER, dataset, recipe, options)
    with progress() as report:
        trained = training.train(workspace, OWNER, dataset, settings, TrainingProgress(report))
    say_left_out(trained.selection.excluded)
    say(*about_training(trained.selection, settings, trained.bundle.card))
    print(*headline(evaluations.out_of_fold(workspace, OWNER, trained.bundle)), sep="\n")
    say(f"To use it: embryo models activate {name}")


def _was_given(context: typer.Context, option: str) -> bool:
    """A goal fills in the others."""
    source = context.get_parameter_source(option)
    return source is not None and source.name == "COMMANDLINE"
