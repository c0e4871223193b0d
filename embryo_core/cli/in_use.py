"""The command that shows how the product does in use."""

import typer

from embryo_core.cli.console import progress, say
from embryo_core.records.roles import OWNER

app = typer.Typer()


@app.command("in-use")
def in_use() -> None:
    """Print scores, refusals, choices, outcomes and drift of the pictures, as CSV by month."""
    from embryo_core.cli import saving
    from embryo_core.reports.in_use import rows, wording
    from embryo_core.services.in_use.review import work_out
    from embryo_core.storage.workspace import Workspace

    workspace = Workspace.existing()
    with progress() as report:
        review = work_out(workspace, OWNER, report)
    saving.print_csv(rows.by_month(review.months, review.pictures), rows.columns())
    say(*(wording.drift(series).text for series in review.pictures))
