"""The command that watches a folder."""

import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from embryo_core.cli.console import progress, say
from embryo_core.common.errors import UserError
from embryo_core.common.text import counted, first_few
from embryo_core.records.roles import OWNER

if TYPE_CHECKING:
    from embryo_core.services.watching.rounds import Report
    from embryo_core.services.watching.watcher import Watcher
    from embryo_core.storage.waiting import Obstacle

SECONDS_BETWEEN_LOOKS = 30
# How long a file has to stay as it is. One round is waited for, and so is quicker.
SECONDS_TO_SETTLE = 5
SECONDS_TO_SETTLE_ONCE = 2
MOST_LINES = 10

app = typer.Typer()


@app.command()
def watch(
    folder: Annotated[Path, typer.Argument(help="Where an incubator or a camera leaves files.")],
    dataset: Annotated[
        str | None, typer.Option(help="By default the folder's last, or else Upload's.")
    ] = None,
    once: Annotated[bool, typer.Option("--once", help="Do one round, and exit.")] = False,
    every: Annotated[
        float, typer.Option(min=0.1, max=86_400, help="Seconds between looks.")
    ] = SECONDS_BETWEEN_LOOKS,
) -> None:
    """Import a folder's finished files as they come. Questions wait on Home."""
    from embryo_core.services.watching.watcher import watching
    from embryo_core.storage.workspace import Workspace

    with watching(Workspace.at_home(), OWNER, folder, dataset) as watcher:
        if once:
            _look_once(watcher)
            return
        say(f"Watching {watcher.folder.path} for {watcher.folder.dataset}. Ctrl-C stops it.")
        try:
            keep_looking(watcher, every)
        except KeyboardInterrupt:
            say("Stopped. The next start goes on from here.")


def keep_looking(watcher: "Watcher", every: float = SECONDS_BETWEEN_LOOKS) -> None:
    settle = min(max(every, SECONDS_TO_SETTLE_ONCE), SECONDS_TO_SETTLE)
    report = _look(watcher, settle, tell_all=True)
    trouble = ""
    while True:
        if report.trouble != trouble:
            trouble = report.trouble
            say(trouble or "The folder can be read again.")
        time.sleep(every)
        report = _look(watcher, settle, tell_all=False)


def _look_once(watcher: "Watcher") -> None:
    report = _look(watcher, SECONDS_TO_SETTLE_ONCE, tell_all=True, can_wait=False)
    if report.unfinished:
        say(
            f"Left for a later round: {counted(report.unfinished, 'file')} still being written, or"
            " too few to be a time-lapse yet."
        )
    if report.trouble:
        raise UserError(report.trouble)
    if not report.taken:
        say("Nothing new was imported.")


def _look(watcher: "Watcher", settle: float, tell_all: bool, can_wait: bool = True) -> "Report":
    """With `tell_all`, what has been waiting since earlier rounds is printed too."""
    from embryo_core.services.watching import answering

    with progress() as report_progress:
        report = watcher.look(settle, report_progress, can_wait)
    for title, imported in report.taken:
        added, changes = counted(imported.added, "embryo"), counted(len(imported.changes), "change")
        say(f"{title}: added {added}, with {changes} to stored ones.")
    obstacles, notes = report.obstacles, report.notes
    if tell_all:
        obstacles = [each.obstacle for each in answering.waiting_groups(watcher.workspace, OWNER)]
        notes = [note.text for note in answering.notes(watcher.workspace, OWNER)]
        if report.of_erased:
            say(f"Passed over, as of erased patients: {counted(report.of_erased, 'file')}.")
    say(*first_few(notes, MOST_LINES))
    say(*first_few(list(map(_described, obstacles)), MOST_LINES))
    return report


def _described(obstacle: "Obstacle") -> str:
    lines = [*obstacle.refusals, *(question.text for question in obstacle.questions)]
    if obstacle.was_undone:
        lines.append("Its import was undone, and it has changed since.")
    state = "is imported, with a question" if obstacle.is_imported else "waits for an answer"
    heading = f"{obstacle.title} {state} on the dashboard's Home:"
    return "\n  ".join([heading, *first_few(lines, MOST_LINES)])
