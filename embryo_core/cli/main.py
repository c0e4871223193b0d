"""The `embryo` command. Each subcommand imports what it needs when it runs, for a quick start."""

import io
import os
import sys

import typer

from embryo_core.cli import embryos, housekeeping, models
from embryo_core.cli.console import say
from embryo_core.common.errors import UserError
from embryo_core.records.words import NOTICE

app = typer.Typer(
    help=f"Rank IVF embryos, and retrain on your own outcomes. {NOTICE}",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for commands in (embryos, models, housekeeping):
    app.add_typer(commands.app)


def run() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    # Beside our own workers, numpy's threads only spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        app()
    except UserError as error:
        say(error)
        sys.exit(2)
    except Exception as error:
        if os.environ.get("EMBRYO_DEBUG"):
            raise
        from embryo_core.storage.workspace import UNEXPECTED, explain

        unexpected = (message := explain(error)).startswith(UNEXPECTED)
        say(message + " Set EMBRYO_DEBUG=1 to see where." * unexpected)
        sys.exit(1 if unexpected else 2)
