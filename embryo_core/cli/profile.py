"""Commands on the lab's profile."""

from pathlib import Path
from typing import Annotated

import typer

from embryo_core.cli.console import say
from embryo_core.common.errors import UserError
from embryo_core.records.roles import OWNER

app = typer.Typer()
commands = typer.Typer(help="Keep the lab's answers about its files.", no_args_is_help=True)
app.add_typer(commands, name="profile")


@commands.command()
def export() -> None:
    """Write the profile as JSON."""
    from embryo_core.cli import saving
    from embryo_core.intake import profile_files
    from embryo_core.services import profiles
    from embryo_core.storage.workspace import Workspace

    profile = profiles.profile_of(Workspace.if_present())
    saving.print_json(profile_files.to_bytes(profile).decode())


@commands.command("import")
def import_(file: Annotated[Path, typer.Argument(help="A profile, as JSON.")]) -> None:
    """Add a profile's entries to the lab's. They replace any on the same subject."""
    from embryo_core.services import batches, profiles
    from embryo_core.storage.workspace import Workspace

    profile = batches.read_profile(file)
    profiles.teach(Workspace.at_home(), OWNER, profile)
    say(f"Entries added or replaced: {len(profile)}.")


@commands.command()
def forget(
    topic: Annotated[str, typer.Argument(help="Such as column, value or names.")],
    subject: Annotated[str, typer.Argument(help="What the lab writes, as exported.")] = "",
) -> None:
    """Forget one answer, so that it is asked again."""
    from embryo_core.services import profiles
    from embryo_core.storage.workspace import Workspace

    workspace = Workspace.existing()
    lessons = [
        lesson
        for lesson in profiles.profile_of(workspace)
        if lesson.topic == topic and lesson.key == lesson._replace(subject=subject).key
    ]
    if not lessons:
        raise UserError(f'The profile has no {topic} "{subject}". See `embryo profile export`.')
    profiles.forget(workspace, OWNER, lessons)
    say("Forgotten.")
