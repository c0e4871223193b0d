"""Commands on embryos: score, import, export and moments."""

from pathlib import Path
from typing import Annotated

import typer

from embryo_core.cli.console import (
    AnswerList,
    Columns,
    Dataset,
    Interval,
    Names,
    Paths,
    ProfileFile,
    Sheet,
    SpeciesName,
    Start,
    Times,
    Values,
    pairs,
    progress,
    say,
)
from embryo_core.common.errors import UserError
from embryo_core.common.text import counted
from embryo_core.records.roles import OWNER
from embryo_core.records.words import Slot

app = typer.Typer()


@app.command()
def score(
    paths: Paths = None,
    sheet: Sheet = None,
    species: SpeciesName = None,
    model: Annotated[str | None, typer.Option(help="Use this model, not the active ones.")] = None,
    dataset: Annotated[str | None, typer.Option(help="Rank a stored dataset, not files.")] = None,
    columns: Columns = None,
    values: Values = None,
    names: Names = None,
    profile: ProfileFile = None,
    answer: AnswerList = None,
    times: Times = None,
    start: Start = None,
    interval: Interval = None,
) -> None:
    """Rank embryos without storing them, as CSV."""
    from embryo_core.cli import saving
    from embryo_core.intake.batches import unused_columns_lines
    from embryo_core.intake.media.clocks import Clock
    from embryo_core.reports import reasons
    from embryo_core.reports.tables import ranking_row
    from embryo_core.services import ranking, registry
    from embryo_core.services.batches import BatchFiles, Teaching
    from embryo_core.storage.workspace import Workspace

    if bool(dataset) == bool(paths or sheet):
        raise UserError("Give pictures to score, or else a --dataset.")
    workspace = Workspace.if_present()
    models = registry.active_models(workspace, instead=model)
    say(*registry.passed_over(workspace))
    if dataset:
        with progress() as report:
            stored = ranking.rank_dataset(
                workspace or Workspace.at_home(), OWNER, models, dataset, report
            )
            saving.print_csv(map(ranking_row, stored))
        return

    teaching = Teaching(pairs(columns), pairs(values), names or [], profile, pairs(answer))
    files = BatchFiles(paths or [], sheet, species, teaching, Clock.of(times, start, interval))
    with progress() as report:
        results, problems, unused = ranking.rank_files(workspace, OWNER, models, files, report)
    say(*problems, *unused_columns_lines(unused))
    for result in results:
        if result.refusal:
            say(f"No score for {result.embryo.key}. {reasons.refusal(result)}")
    saving.print_csv(map(ranking_row, results))


@app.command("import")
def import_(
    dataset: Dataset,
    paths: Paths = None,
    sheet: Sheet = None,
    species: SpeciesName = None,
    columns: Columns = None,
    values: Values = None,
    names: Names = None,
    profile: ProfileFile = None,
    answer: AnswerList = None,
    times: Times = None,
    start: Start = None,
    interval: Interval = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show what would change, and store nothing.")
    ] = False,
) -> None:
    """Store a batch, or update stored embryos from a sheet."""
    from embryo_core.intake.batches import unused_columns_lines
    from embryo_core.intake.media.clocks import Clock
    from embryo_core.records import questions
    from embryo_core.services import importing, registry
    from embryo_core.services.batches import BatchFiles, Teaching, read_files
    from embryo_core.storage.workspace import Workspace

    if not (paths or sheet):
        raise UserError(
            "Give pictures, a --sheet, or both. A times table alone is given as a PATH."
        )
    workspace = Workspace.at_home()
    teaching = Teaching(pairs(columns), pairs(values), names or [], profile, pairs(answer))
    files = BatchFiles(paths or [], sheet, species, teaching, Clock.of(times, start, interval))
    answers = teaching.answers
    with progress() as report:
        batch = read_files(workspace, files, to_import=True)
        if dry_run:
            imported = importing.preview(workspace, OWNER, batch, dataset, report, answers=answers)
            if imported.questions.unanswered:
                raise questions.UnansweredError(imported.questions.unanswered)
        else:
            models = registry.active_models(workspace)
            imported = importing.import_batch(
                workspace, OWNER, models, batch, dataset, report, answers=answers
            )
    say(*imported.problems, *questions.listed(imported.kept_back), *imported.changes)
    say(*unused_columns_lines(batch.unused_columns))
    verb = "Would add" if dry_run else "Added"
    say(
        f"{verb} {counted(imported.added, 'embryo')} to {dataset}, with"
        f" {counted(len(imported.changes), 'change')} to stored ones."
    )
    if imported.archived:
        say(f"Kept off the worklist, as an archive: {counted(imported.archived, 'cohort')}.")


@app.command()
def export(
    dataset: Dataset,
    since: Annotated[
        str | None,
        typer.Option(
            help="Only embryos that may have changed since: 2027-01-31 or 2027-01-31T18:00."
        ),
    ] = None,
    output: Annotated[
        Path | None, typer.Option(help="Write this .csv or .xlsx file, not to standard output.")
    ] = None,
    ids: Annotated[
        Path | None, typer.Option(help="Also write the ids of all its embryos to this file.")
    ] = None,
) -> None:
    """Write a dataset's embryos as a sheet."""
    from embryo_core.cli import saving, sheet_files
    from embryo_core.records.columns import IDS
    from embryo_core.services.exporting import export_dataset, time_in
    from embryo_core.storage.workspace import Workspace

    start = None if since is None else time_in(since)
    sheet_files.check(*filter(None, (output, ids)))
    with progress() as report:
        sheet = export_dataset(Workspace.at_home(), OWNER, dataset, report, start)
    if output:
        sheet_files.write(output, sheet.rows, sheet.columns)
    else:
        saving.print_csv(sheet.rows, sheet.columns)
    if ids:
        sheet_files.write(ids, sheet.ids, IDS)
    for former, present in sheet.departures:
        say(f"The {former} is now {present}." if present else f"The {former} was removed.")
    if start or output:
        say(f"To miss nothing, next give --since {sheet.as_of.isoformat(timespec='milliseconds')}")


@app.command()
def doubts() -> None:
    """List the embryos whose record a person should check, as CSV."""
    from embryo_core.cli import saving
    from embryo_core.services import history
    from embryo_core.storage.workspace import Workspace

    embryos = history.in_doubt(Workspace.existing(), OWNER)
    rows = (each.key._asdict() | {"doubt": doubt.text} for each in embryos for doubt in each.doubts)
    saving.print_csv(rows, ["patient_id", "cycle_id", "embryo_id", "doubt"])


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
    """Find the events from tPNf to tB in time-lapses, as CSV."""
    from embryo_core.cli import saving
    from embryo_core.intake.media.clocks import Clock
    from embryo_core.reports.tables import clock_rows, event_rows
    from embryo_core.services import registry, time_lapses
    from embryo_core.storage.workspace import Workspace

    workspace = Workspace.if_present()
    if model and Slot.STAGE not in registry.find(workspace, model).card.slots:
        raise UserError(f"{model} is not a stage model.")
    models = registry.active_models(workspace, instead=model)
    say(*registry.passed_over(workspace))
    with progress() as report:
        batch = time_lapses.events_in_files(
            models, paths or [], Clock.of(times, start, interval), report
        )
    say(*batch.problems)
    rows_of = clock_rows if clock else event_rows
    saving.print_csv(row for embryo in batch.embryos for row in rows_of(embryo))
