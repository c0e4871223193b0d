"""Commands that keep models: list, activate, switch off, roll back, export and import."""

from pathlib import Path
from typing import Annotated

import typer

from embryo_core.cli.console import progress, say
from embryo_core.common.errors import UserError
from embryo_core.records.roles import OWNER
from embryo_core.records.words import Moment, Slot

app = typer.Typer()
models = typer.Typer(help="List, activate, export and import models.", no_args_is_help=True)
app.add_typer(models, name="models")


@models.command("list")
def list_() -> None:
    """List the models as CSV."""
    from embryo_core.cli import saving
    from embryo_core.reports.model_tables import model_rows
    from embryo_core.services import registry
    from embryo_core.storage.workspace import Workspace

    workspace = Workspace.if_present()
    rows = model_rows(registry.all_models(workspace), registry.active_models(workspace))
    saving.print_csv(rows)


@models.command()
def activate(
    name: str,
    higher_is_better: Annotated[
        bool,
        typer.Option("--higher-is-better", help="For a target whose meaning only the lab knows."),
    ] = False,
) -> None:
    """Score with this model from now on, for its species and moments.

    It is first set beside the present order, on standard error, and activated whatever that shows.
    """
    from embryo_core.reports.activation_wording import comparison
    from embryo_core.services import present_order, registry
    from embryo_core.storage.workspace import Workspace

    workspace = Workspace.at_home()
    bundle = registry.find(workspace, name)
    registry.check_may_rank(bundle, higher_is_better)
    with progress() as report:
        contest = present_order.contest(workspace, OWNER, bundle, report)
    compared = comparison(contest)
    say(*compared.lines())
    card = registry.activate(workspace, OWNER, name, higher_is_better).card
    say(f"{card.name} is active for {card.species}: {', '.join(card.slots)}.", *card.caveats)
    if compared.has_warning and not bundle.is_starter:
        say("To undo this: embryo models roll-back")


@models.command("switch-off")
def switch_off(name: str) -> None:
    """Score with this model no longer, until it is activated again. A starter can be, too."""
    from embryo_core.services import registry
    from embryo_core.storage.workspace import Workspace

    say(f"{registry.switch_off(Workspace.at_home(), OWNER, name)} is switched off.")


@models.command("roll-back")
def roll_back() -> None:
    """Undo the latest activation."""
    from embryo_core.services import registry
    from embryo_core.storage.workspace import Workspace

    say(f"Rolled back the activation of {registry.roll_back(Workspace.at_home(), OWNER)}.")


@models.command("export")
def export(
    name: str,
    file: Annotated[
        Path | None,
        typer.Argument(help="NAME.zip by default. A .onnx file goes from inputs to score."),
    ] = None,
    moment: Annotated[Moment | None, typer.Option(help="Which head a .onnx file holds.")] = None,
) -> None:
    """Write a model to a file. It holds no patient data."""
    from embryo_core.cli import saving
    from embryo_core.services import model_exchange, registry
    from embryo_core.storage.workspace import Workspace

    workspace = Workspace.at_home()
    bundle = registry.find(workspace, name)
    file = saving.path_for(file or Path(f"{bundle.name}.zip"))
    if file.exists():
        raise UserError(f"{file} already exists.")
    single_file = file.suffix.lower() == ".onnx"
    slot = Slot.of(moment) if moment else None
    exported = model_exchange.export_model(workspace, OWNER, bundle, single_file, slot)
    file.write_bytes(saving.content_for("model.onnx" if single_file else "bundle.zip", exported))
    print(file)


@models.command("import")
def import_(
    source: Annotated[
        Path, typer.Argument(help="An exported ZIP, a bundle's folder, or eMLife's folder or ZIP.")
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
    from embryo_core.services import model_exchange
    from embryo_core.storage.workspace import Workspace

    bundles, notes = model_exchange.import_model(Workspace.at_home(), OWNER, source, name, weights)
    say(*notes)
    print(*(bundle.name for bundle in bundles), sep="\n")
