"""Give the simulated clinic a past."""

from datetime import UTC, date, datetime, time

from embryo_core.storage.workspace import Workspace


def back_date(workspace: Workspace, cohort: int | None, day: date) -> None:
    """As though the cohort had been uploaded, and last changed, at noon on that day."""
    stamp = datetime.combine(day, time(12)).astimezone(UTC).isoformat(timespec="milliseconds")
    query = "UPDATE cycles SET created = ?1, updated = ?1 WHERE id = ?2"
    workspace.db.execute(query, (stamp, cohort))
