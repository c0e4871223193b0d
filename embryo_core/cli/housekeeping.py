"""Commands that run and look after a workspace."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from embryo_core.cli.console import progress, say
from embryo_core.common import paths
from embryo_core.common.errors import DamagedDatabaseError, UserError
from embryo_core.records.roles import OWNER

app = typer.Typer()


@app.command()
def serve(
    port: Annotated[int, typer.Option(min=1, max=65535)] = 8501,
    host: Annotated[
        str, typer.Option(help="Any but this computer's own needs accounts.")
    ] = "127.0.0.1",
    demo: Annotated[bool, typer.Option("--demo", help="Open the simulated clinic.")] = False,
    name: Annotated[
        list[str] | None, typer.Option(help="A host name that browsers use for this server.")
    ] = None,
    cert: Annotated[
        Path | None, typer.Option(exists=True, help="A TLS certificate in PEM, instead of its own.")
    ] = None,
    key: Annotated[Path | None, typer.Option(exists=True, help="Its private key.")] = None,
    browser: Annotated[
        bool, typer.Option("--open", help="Open the dashboard in a browser.")
    ] = False,
) -> None:
    """Start the dashboard."""
    from embryo_core.server.start import serve as start

    start(host, port, demo, name or [], cert, key, browser)


@app.command()
def backup(target: Annotated[Path, typer.Argument(metavar="FILE|FOLDER")]) -> None:
    """Write the workspace to one new file, or copy what is new to a folder.

    The dashboard may keep running.
    """
    from embryo_core.cli import saving
    from embryo_core.services.backups import back_up
    from embryo_core.storage.workspace import Workspace

    target = target if target.is_dir() else saving.path_for(target)
    with Workspace.existing() as workspace, progress() as report:
        written, faults = back_up(workspace, OWNER, target, report)
    done = f"Backed up to {written.parent}" if target.is_dir() else f"Wrote the ZIP file {written}"
    say(*faults, f"{done}. It holds patient data and is not encrypted.")
    if faults:
        say("It has all but what is named above.")


@app.command()
def restore(
    backup: Annotated[Path, typer.Argument(help="A backup, or a folder for its latest one.")],
    replace: Annotated[
        bool, typer.Option("--replace", help="Set the present workspace aside first.")
    ] = False,
    only_damaged: Annotated[
        bool,
        typer.Option("--only-damaged", help="Keep the record, and mend its files and models."),
    ] = False,
) -> None:
    """Make the workspace from a backup."""
    from embryo_core.reports.pdf import translations
    from embryo_core.reports.restore_wording import about_restoring
    from embryo_core.services import restoring
    from embryo_core.storage.workspace import Workspace

    if replace and only_damaged:
        raise UserError("Give either --replace or --only-damaged.")
    if only_damaged:
        with Workspace.existing() as workspace, progress() as report:
            left = restoring.mend(workspace, OWNER, backup, report)
        left += translations.on_offer(workspace.path).problems
        say(*left, "The backup could not mend those." if left else "Nothing is damaged now.")
        raise typer.Exit(1 if left else 0)
    with progress() as report:
        restored = restoring.restore(paths.home(), OWNER, backup, replace, report)
    say(*about_restoring(restored, paths.home()))


@app.command()
def verify() -> None:
    """Check the database and every hash. Exits 1 if anything is damaged."""
    from embryo_core.common.text import counted
    from embryo_core.reports.pdf import translations
    from embryo_core.services import history, verifying
    from embryo_core.storage.workspace import Workspace

    try:
        workspace = Workspace.if_present()
    except DamagedDatabaseError as error:
        print(error)
        raise typer.Exit(1) from error
    if workspace is None:
        print("There is no workspace yet.")
        return
    with workspace, progress() as report:
        faults = verifying.verify(workspace, OWNER, report)
        faults += translations.on_offer(workspace.path).problems
        in_doubt = 0 if faults else history.count_in_doubt(workspace)
    if faults:
        say(*faults, to=sys.stdout)
        raise typer.Exit(1)
    print("The workspace is whole.")
    if in_doubt:
        say(
            f"The record of {counted(in_doubt, 'embryo')} needs checking. `embryo doubts` says why."
        )
