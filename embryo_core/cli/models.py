"""Commands on models: train, evaluate, compare and keep them."""

import json
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from embryo_core.cli.console import Dataset, progress, say
from embryo_core.common.errors import UserError
from embryo_core.records.words import Moment, Species

app = typer.Typer()
models = typer.Typer(help="List, activate, export and import models.", no_args_is_help=True)
app.add_typer(models, name="models")

Target = Annotated[str, typer.Option(help="The column to predict.")]
Positive = Annotated[str, typer.Option(help="Its positive value. Yes and good by default.")]
Negative = Annotated[str, typer.Option(help="Its negative value.")]
Folds = Annotated[int, typer.Option(help="Cross-validation folds, by patient.")]
Backbone = Annotated[str, typer.Option(help="dinov2 travels between labs; mobilenetv2 is faster.")]
HEADLINE = (
    "n",
    "roc_auc",
    "roc_auc_ci",
    "accuracy",
    "balanced_accuracy",
    "kappa",
    "brier",
    "hqb_threshold",
)


def _headline(report: dict[str, Any]) -> list[str]:
    return [
        f"{name}: {report[name]}"
        for name in ("model", "population", *HEADLINE)
        if report.get(name) is not None
    ]


@app.command()
def train(
    recipe: Annotated[
        str,
        typer.Argument(
            help=(
                "viability, best, stages, fusion, combination, clinical, gardner, dl, b1dl, b2dl,"
                " lenet or alexnet."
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
    backbone: Backbone = "dinov2",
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
    l2: Annotated[
        float | None, typer.Option(help="For the factor recipes. By default it is validated.")
    ] = None,
    all_backbones: Annotated[
        bool, typer.Option("--all-backbones", help="For gardner: the two networks of best.")
    ] = False,
) -> None:
    """Train a model on a stored dataset. It is not activated."""
    from embryo_core.services import registry, research
    from embryo_core.storage.workspace import Workspace
    from embryo_core.training.progress import TrainingProgress
    from embryo_core.training.settings import Settings

    settings = Settings(
        *(
            recipe,
            name,
            target,
            positive,
            negative,
            moment or [],
            species,
            backbone,
            folds,
            repeats,
            seed,
        ),
        *(
            hold_out,
            augment,
            transfer_units,
            boy_girl_twins_only,
            picture_branch,
            refit_curves,
            l2,
            all_backbones,
        ),
    )
    workspace = Workspace()
    with progress() as report:
        bundle, excluded = research.train(workspace, dataset, settings, TrainingProgress(report))
    say(*(f"Left out {count}: {why}." for why, count in excluded.items()), *bundle.card.caveats)
    print(*_headline(registry.summary(workspace, bundle)), sep="\n")
    say(f"To use it: embryo models activate {name}")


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
) -> None:
    """Show how well a model does on embryos that it has not seen."""
    from embryo_core.services import registry
    from embryo_core.storage.workspace import Workspace

    workspace = Workspace()
    bundle = registry.find(workspace, model)
    report = registry.summary(workspace, bundle)
    if dataset:
        from embryo_core.services import evaluations

        outcome = {"target": target, "positive": positive, "negative": negative} if target else None
        with progress() as watch:
            report = evaluations.evaluate(workspace, bundle, dataset, outcome, watch)
        say(*(f"Left out {count}: {why}." for why, count in report["excluded"].items()))
    print(json.dumps(report, indent=1) if as_json else "\n".join(_headline(report)))


@app.command()
def compare(
    recipes: Annotated[list[str], typer.Argument(help="Two or more recipes.")],
    dataset: Dataset,
    target: Target = "live_birth",
    positive: Positive = "",
    negative: Negative = "",
    backbone: Backbone = "dinov2",
    folds: Folds = 2,
    repeats: Annotated[int, typer.Option(help="Rounds of folds.")] = 10,
    seed: int = 0,
) -> None:
    """Run recipes on the same folds, and print their figures and Friedman's test as JSON."""
    from embryo_core.services import research
    from embryo_core.storage.workspace import Workspace
    from embryo_core.training.progress import TrainingProgress
    from embryo_core.training.settings import Settings

    settings = Settings(
        "viability",
        "comparison",
        target,
        positive,
        negative,
        [],
        None,
        backbone,
        folds,
        repeats,
        seed,
    )
    with progress() as report:
        result = research.study(
            Workspace(), "recipes", dataset, settings, TrainingProgress(report), recipes=recipes
        )
    print(json.dumps({name: value for name, value in result.items() if name != "curves"}, indent=1))


@models.command("list")
def list_() -> None:
    """List the models as CSV."""
    from embryo_core.reports.spreadsheets import write_csv
    from embryo_core.services import registry
    from embryo_core.storage.workspace import Workspace

    write_csv(registry.overview(Workspace.if_present()), sys.stdout)


@models.command()
def activate(name: str) -> None:
    """Score with this model from now on, for its species and moments."""
    from embryo_core.services import registry
    from embryo_core.storage.workspace import Workspace

    card = registry.activate(Workspace(), name).card
    say(f"{card.name} is active for {card.species}: {', '.join(card.slots)}.", *card.caveats)


@models.command("roll-back")
def roll_back() -> None:
    """Undo the latest activation."""
    from embryo_core.services import registry
    from embryo_core.storage.workspace import Workspace

    say(f"Rolled back the activation of {registry.roll_back(Workspace())}.")


@models.command("export")
def export(
    name: str,
    file: Annotated[
        Path | None,
        typer.Argument(help="NAME.zip by default. A .onnx file goes from crop to score."),
    ] = None,
    moment: Annotated[Moment | None, typer.Option(help="Which head a .onnx file holds.")] = None,
) -> None:
    """Write a model to a file. It holds no patient data."""
    from embryo_core.services import registry, sharing
    from embryo_core.storage.workspace import Workspace

    workspace = Workspace()
    bundle = registry.find(workspace, name)
    file = file or Path(f"{bundle.name}.zip")
    if file.exists():
        raise UserError(f"{file} already exists.")
    file.write_bytes(
        sharing.export_model(workspace, bundle, file.suffix.lower() == ".onnx", moment)
    )
    print(file)


@models.command("import")
def import_(
    source: Annotated[
        Path, typer.Argument(help="An exported ZIP, a bundle's folder, or a copy of eMLife.")
    ],
    weights: Annotated[
        Path | None,
        typer.Option(
            "--weights", "--backbone-weights", help="For eMLife: Keras' MobileNetV2 .h5 file."
        ),
    ] = None,
    name: Annotated[str | None, typer.Option(help="Store it under another name.")] = None,
) -> None:
    """Add a model. It is not activated."""
    from embryo_core.services import sharing
    from embryo_core.storage.workspace import Workspace

    bundles, notes = sharing.import_model(Workspace(), source, name, weights)
    say(*notes)
    print(*(bundle.name for bundle in bundles), sep="\n")
