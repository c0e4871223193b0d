"""Commands on accounts."""

import sys
from dataclasses import asdict
from typing import Annotated

import typer

from embryo_core.cli.console import say
from embryo_core.common.errors import UserError
from embryo_core.records.roles import OWNER, Role

app = typer.Typer()
users = typer.Typer(
    help="Manage accounts. Once there is one, the dashboard needs a login.", no_args_is_help=True
)
app.add_typer(users, name="users")

FromStdin = Annotated[
    bool, typer.Option("--password-stdin", help="Read the password from standard input.")
]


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

    accounts.add(Workspace.at_home(), OWNER, name, role, _password(from_stdin))
    say(f"Added {name} as {role}.")


@users.command("list")
def list_() -> None:
    """List the accounts as CSV."""
    from embryo_core.reports.spreadsheets import write_csv
    from embryo_core.services import accounts
    from embryo_core.storage.workspace import Workspace

    listed = accounts.listed(Workspace.at_home(), OWNER)
    write_csv(map(asdict, listed), sys.stdout, ["name", "role", "logins"])


@users.command()
def password(name: str, from_stdin: FromStdin = False) -> None:
    """Set a new password, and end the user's logins."""
    from embryo_core.services import accounts
    from embryo_core.storage.workspace import Workspace

    accounts.set_password(Workspace.at_home(), OWNER, name, _password(from_stdin))


@users.command("role")
def set_role(name: str, role: Annotated[Role, typer.Argument(case_sensitive=False)]) -> None:
    """Give a user another role. It takes effect at once, also in their open tabs."""
    from embryo_core.services import accounts
    from embryo_core.storage.workspace import Workspace

    accounts.set_role(Workspace.at_home(), OWNER, name, role)
    say(f"The role of {name} is now {role}.")


@users.command()
def remove(
    name: str, yes: Annotated[bool, typer.Option("--yes", help="Do not ask first.")] = False
) -> None:
    """Remove an account, and end its logins. At a terminal, it asks first."""
    from embryo_core.services import accounts
    from embryo_core.storage.workspace import Workspace

    if sys.stdin.isatty() and not yes and not typer.confirm(f"Remove {name}?", err=True):
        raise UserError("Nobody was removed.")
    accounts.remove(Workspace.at_home(), OWNER, name)
    say(f"Removed {name}.")
