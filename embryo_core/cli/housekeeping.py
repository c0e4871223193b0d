"""Commands that run and look after a workspace."""

from pathlib import Path
from typing import Annotated

import typer

from embryo_core.cli.console import progress, say
from embryo_core.common import paths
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
def backup(file: Path) -> None:
    """Write the whole workspace to one new file. The dashboard may keep running."""
    from embryo_core.cli import saving
    from embryo_core.services.backups import back_up
    from embryo_core.storage.workspace import Workspace

    file = saving.path_for(file)
    with progress() as report:
        back_up(Workspace.existing(), OWNER, file.absolute(), report)
    say(f"Wrote {file}. It holds patient data and is not encrypted.")


@app.command()
def restore(
    file: Path,
    replace: Annotated[
        bool, typer.Option("--replace", help="Set the present workspace aside first.")
    ] = False,
) -> None:
    """Make the workspace from a backup."""
    from embryo_core.services import backups

    with progress() as report:
        aside = backups.restore(paths.home(), OWNER, file, replace, report)
    say(f"Restored {paths.home()}.")
    if aside:
        say(f"The workspace before is now {aside}.")


@app.command()
def verify() -> None:
    """Check the database and every hash. Exits 1 if anything is damaged."""
    from embryo_core.common.text import counted
    from embryo_core.services import backups, history
    from embryo_core.storage.workspace import Workspace

    workspace = Workspace.if_present()
    if workspace is None:
        print("There is no workspace yet.")
        return
    with progress() as report:
        faults = backups.verify(workspace, OWNER, report)
    if faults:
        print(*faults, sep="\n")
        raise typer.Exit(1)
    print("The workspace is whole.")
    if count := history.count_in_doubt(workspace):
        say(f"The record of {counted(count, 'embryo')} needs checking. `embryo doubts` says why.")
