"""Commands on embryos: score, import, export and moments."""

import sys
from typing import Annotated

import typer

from embryo_core.cli.console import (
    Columns,
    Dataset,
    Interval,
    Paths,
    Sheet,
    SpeciesName,
    Start,
    Times,
    pairs,
    progress,
    say,
)
from embryo_core.common.errors import UserError

app = typer.Typer()


@app.command()
def score(
    paths: Paths = None,
    sheet: Sheet = None,
    species: SpeciesName = None,
    model: Annotated[str | None, typer.Option(help="Use this model, not the active ones.")] = None,
    dataset: Annotated[str | None, typer.Option(help="Rank a stored dataset, not files.")] = None,
    columns: Columns = None,
    times: Times = None,
    start: Start = None,
    interval: Interval = None,
) -> None:
    """Rank embryos without storing them, as CSV."""
    from embryo_core.intake.media.time_lapses import Clock
    from embryo_core.reports.spreadsheets import write_csv
    from embryo_core.reports.tables import row_of
    from embryo_core.services import batch_work
    from embryo_core.storage.workspace import Workspace

    if bool(dataset) == bool(paths or sheet):
        raise UserError("Give pictures to score, or else a --dataset.")
    if dataset:
        with progress() as report:
            write_csv(
                map(row_of, batch_work.score_dataset(Workspace(), dataset, model, report)),
                sys.stdout,
            )
        return
    with progress() as report:
        results, problems = batch_work.score_paths(
            paths or [],
            sheet,
            species,
            model,
            pairs(columns),
            report,
            Clock(times, start, interval),
        )
    say(
        *problems,
        *(
            f"No score for {result.embryo.key}. {result.refusal}"
            for result in results
            if result.refusal
        ),
    )
    write_csv(map(row_of, results), sys.stdout)


@app.command("import")
def import_(
    dataset: Dataset,
    paths: Paths = None,
    sheet: Sheet = None,
    species: SpeciesName = None,
    columns: Columns = None,
    times: Times = None,
    start: Start = None,
    interval: Interval = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show what would change, and store nothing.")
    ] = False,
) -> None:
    """Store a batch, or update stored embryos from a sheet."""
    from embryo_core.intake.media.time_lapses import Clock
    from embryo_core.services.batch_work import import_paths

    if not (paths or sheet):
        raise UserError("Give pictures, a --sheet, or both.")
    with progress() as report:
        imported = import_paths(
            paths or [],
            dataset,
            sheet,
            species,
            pairs(columns),
            report,
            dry_run,
            Clock(times, start, interval),
        )
    say(*imported.problems, *imported.changes)
    say(
        f"{'Would add' if dry_run else 'Added'} {imported.added} embryos to {dataset}, with"
        f" {len(imported.changes)} changes to stored ones."
    )


@app.command()
def export(dataset: Dataset) -> None:
    """Write a dataset's embryos as CSV."""
    from embryo_core.reports.spreadsheets import write_csv
    from embryo_core.services import datasets
    from embryo_core.storage.workspace import Workspace

    columns, rows = datasets.export(Workspace(), dataset)
    write_csv(rows, sys.stdout, columns)


@app.command()
def moments(
    paths: Paths = None,
    times: Times = None,
    start: Start = None,
    interval: Interval = None,
    model: Annotated[
        str | None, typer.Option(help="Use this stage model, not the active one.")
    ] = None,
    clock: Annotated[
        bool, typer.Option("--clock", help="List each frame's hours, not the events.")
    ] = False,
) -> None:
    """Find tPNf, t2, t4, t9, tSB and tB in time-lapses, as CSV."""
    from embryo_core.intake.media.time_lapses import Clock
    from embryo_core.reports.spreadsheets import write_csv
    from embryo_core.reports.tables import event_rows
    from embryo_core.services.batch_work import events_in_paths

    with progress() as report:
        embryos, problems = events_in_paths(
            paths or [], Clock(times, start, interval), model, report
        )
    say(*problems)
    frames = (
        {
            "embryo_id": embryo.key.embryo_id,
            "frame": frame.number,
            "hours": frame.hours,
            "clock": recording.clock,
        }
        for embryo in embryos
        if (recording := embryo.time_lapse)
        for frame in recording.frames
    )
    write_csv(
        frames if clock else (row for embryo in embryos for row in event_rows(embryo)), sys.stdout
    )
