"""Commands that run and look after a workspace."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from embryo_core.cli.console import progress, say
from embryo_core.common import paths
from embryo_core.records.roles import Role

app = typer.Typer()
users = typer.Typer(
    help="Manage accounts. Once there is one, the dashboard needs a login.", no_args_is_help=True
)
app.add_typer(users, name="users")

FromStdin = Annotated[
    bool, typer.Option("--password-stdin", help="Read the password from standard input.")
]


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
        Path | None, typer.Option(exists=True, help="A TLS certificate, in PEM.")
    ] = None,
    key: Annotated[Path | None, typer.Option(exists=True, help="Its private key.")] = None,
    browser: Annotated[
        bool, typer.Option("--open", help="Open the dashboard in a browser.")
    ] = False,
) -> None:
    """Start the dashboard."""
    from embryo_core.server.start import serve as start

    start(host, port, demo, name or [], cert, key, browser)


def _password(from_stdin: bool) -> str:
    if from_stdin:
        return sys.stdin.readline().rstrip("\r\n")
    return str(typer.prompt("Password", hide_input=True, confirmation_prompt=True, err=True))


@users.command()
def add(
    name: str,
    role: Annotated[Role, typer.Option(case_sensitive=False)],
    from_stdin: FromStdin = False,
) -> None:
    """Add an account."""
    from embryo_core.services import accounts
    from embryo_core.storage.workspace import Workspace

    accounts.add(Workspace(), name, role, _password(from_stdin))
    say(f"Added {name} as {role}.")


@users.command("list")
def list_() -> None:
    """List the accounts as CSV."""
    from embryo_core.reports.spreadsheets import write_csv
    from embryo_core.services import accounts
    from embryo_core.storage.workspace import Workspace

    write_csv(accounts.listed(Workspace()), sys.stdout, ["name", "role", "logins"])


@users.command()
def password(name: str, from_stdin: FromStdin = False) -> None:
    """Set a new password, and end the user's logins."""
    from embryo_core.services import accounts
    from embryo_core.storage.workspace import Workspace

    accounts.set_password(Workspace(), name, _password(from_stdin))


@users.command()
def remove(name: str) -> None:
    """Remove an account, and end its logins."""
    from embryo_core.services import accounts
    from embryo_core.storage.workspace import Workspace

    accounts.remove(Workspace(), name)


@app.command()
def backup(file: Path) -> None:
    """Write the whole workspace to one new file. The dashboard may keep running."""
    from embryo_core.services.backups import back_up
    from embryo_core.storage.workspace import Workspace

    with progress() as report:
        back_up(Workspace.existing(), file.absolute(), report)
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
        aside = backups.restore(file, paths.home(), replace, report)
    say(f"Restored {paths.home()}.", *([f"The workspace before is now {aside}."] if aside else []))


@app.command()
def verify() -> None:
    """Check the database and every hash. Exits 1 if anything is damaged."""
    from embryo_core.services import backups
    from embryo_core.storage.workspace import Workspace

    with progress() as report:
        faults = (
            backups.verify(workspace, report) if (workspace := Workspace.if_present()) else None
        )
    print(
        *faults or ["There is no workspace yet." if faults is None else "The workspace is whole."],
        sep="\n",
    )
    if faults:
        raise typer.Exit(1)
