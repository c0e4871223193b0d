"""The `embryo` command. Each subcommand imports what it needs when it runs, for a quick start."""

import atexit
import gc
import io
import os
import sys

import typer

from embryo_core.cli import (
    embryos,
    housekeeping,
    in_use,
    models,
    profile,
    research,
    training,
    users,
    watch,
)
from embryo_core.cli.console import say
from embryo_core.common.errors import MISTAKE_STATUS, UserError
from embryo_core.common.failures import explain, is_unexpected
from embryo_core.records.words import NOTICE

FAULT_STATUS = 1
OBJECTS_BETWEEN_COLLECTIONS = 50_000

app = typer.Typer(
    help=f"Rank IVF embryos, and retrain on your own outcomes. {NOTICE}",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for commands in (embryos, watch, profile, training, research, in_use, models, housekeeping, users):
    app.add_typer(commands.app)


@app.callback()
def _collect_less_garbage(context: typer.Context) -> None:
    """A short command would spend a tenth of its time searching its libraries for garbage."""
    if context.invoked_subcommand != "serve":
        gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
        atexit.register(gc.freeze)


def run() -> None:
    """The command. It acts as the owner: whoever can read the workspace's folder has all of it."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    # Beside our own workers, numpy's threads only spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        app()
    except UserError as error:
        say(error)
        sys.exit(MISTAKE_STATUS)
    except Exception as error:
        if os.environ.get("EMBRYO_DEBUG"):
            raise
        if is_unexpected(error):
            say(f"{explain(error)} Set EMBRYO_DEBUG=1 to see where.")
            sys.exit(FAULT_STATUS)
        say(explain(error))
        sys.exit(MISTAKE_STATUS)
