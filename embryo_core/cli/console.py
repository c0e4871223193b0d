"""Results go to standard output; progress and messages go to standard error."""

import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, TextIO

import typer

from embryo_core.common.errors import UserError
from embryo_core.common.progress import Progress, SetUpTask

SECONDS_BETWEEN_LINES = 3

Dataset = Annotated[str, typer.Option(help="The dataset's name.")]
Sheet = Annotated[Path | None, typer.Option(help="A CSV, TSV or xlsx sheet about the embryos.")]
SpeciesName = Annotated[
    str | None, typer.Option("--species", help="human (the default) or bovine.")
]
Paths = Annotated[
    list[Path] | None,
    typer.Argument(help="Pictures, videos, .pdb files, folders or ZIPs.", show_default=False),
]
Columns = Annotated[
    list[str] | None, typer.Option("--column", help='Read a header as a column: "AMH=amh_pmol_l".')
]
Values = Annotated[
    list[str] | None,
    typer.Option("--value", help='Say what a word means: "Destino:Descartado=discarded".'),
]
Names = Annotated[
    list[str] | None,
    typer.Option("--names", help='Say what the parts of file names mean: "{patient}_*_{embryo}".'),
]
ProfileFile = Annotated[
    Path | None, typer.Option("--profile", help="Use this profile too, for this command alone.")
]
AnswerList = Annotated[
    list[str] | None,
    typer.Option("--answer", help="Answer a question that was asked: ID=CHOICE or TOPIC=CHOICE."),
]
Times = Annotated[
    Path | None, typer.Option(exists=True, help="For time-lapses: a table of frame and hours.")
]
Start = Annotated[
    float | None, typer.Option(help="For time-lapses: the first frame's hours from insemination.")
]
Interval = Annotated[float | None, typer.Option(help="For time-lapses: minutes between frames.")]


def say(*lines: object, to: TextIO | None = None) -> None:
    """Print messages, by default to standard error."""
    for line in lines:
        # A file's name must not be able to steer the terminal.
        print("".join(map(_printable, str(line))), file=to or sys.stderr)


def _printable(letter: str) -> str:
    return letter if letter.isprintable() or letter == "\n" else "?"


def pairs(options: Iterable[str] | None) -> dict[str, str]:
    """Read options that are written as NAME=VALUE."""
    found = [option.rpartition("=") for option in options or ()]
    if not all(name and value for name, _, value in found):
        raise UserError('Write the option as NAME=VALUE, as in --column "AMH=amh_pmol_l".')
    return {name: value for name, _, value in found}


@contextmanager
def progress() -> Iterator[Progress]:
    """A bar on a terminal. Elsewhere a line now and then, and none for quick work."""
    if sys.stderr.isatty():
        from rich.console import Console
        from rich.progress import Progress as Bars

        with Bars(console=Console(stderr=True), transient=True, redirect_stdout=False) as bars:
            bar = bars.add_task("Starting", total=None)
            yield lambda task, done, total: bars.update(
                bar, description=task, completed=done, total=total
            )
        return
    last = time.monotonic()

    def report(task: str, done: int, total: int) -> None:
        nonlocal last
        if isinstance(task, SetUpTask) or time.monotonic() - last > SECONDS_BETWEEN_LINES:
            say(f"{task}: {done} of {total}")
            last = time.monotonic()

    yield report
