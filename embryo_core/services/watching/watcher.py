"""Watch a folder, round after round."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from filelock import Timeout

from embryo_core.common.errors import UserError
from embryo_core.common.failures import explain, is_unexpected
from embryo_core.common.progress import Progress, unwatched
from embryo_core.records.roles import Right, Role, User
from embryo_core.services import ranking, registry
from embryo_core.services.access import require
from embryo_core.services.watching import folders
from embryo_core.services.watching.rounds import Report, Round
from embryo_core.services.watching.survey import KnownPlaces, Survey
from embryo_core.storage import embryos, watched_files, watched_folders
from embryo_core.storage.watched_folders import WatchedFolder
from embryo_core.storage.workspace import Workspace

WATCHER = User("watched folder", Role.EMBRYOLOGIST)
"""Whom the history names for what nobody had to answer."""
OUT_OF_REACH = "The folder cannot be reached ({}). It is taken up again when it is back."
CLOSED = "Of its files and folders, {:,} could not be opened. They are tried again at each look."
# A page holds a folder's lock for an instant, to see whether it is free.
SECONDS_FOR_THE_LOCK = 1


class Watcher:
    def __init__(self, workspace: Workspace, folder: WatchedFolder) -> None:
        self.workspace, self.folder = workspace, folder
        self._places: KnownPlaces = {}

    def look(
        self, seconds_to_settle: float, progress: Progress = unwatched, can_wait: bool = True
    ) -> Report:
        """One round. Whatever it is stopped at, the next one does the rest.

        Unless it `can_wait` for that, it takes a table that has no final newline.
        """
        workspace = self.workspace
        if watched_folders.by_id(workspace, self.folder.id) is None:
            raise UserError("The folder is no longer watched, as its patient has been erased.")
        report = Report()
        with _noting_trouble(report):
            if survey := self._survey(report):
                Round(survey, WATCHER, progress, report).run(seconds_to_settle, can_wait)
                if survey.closed and not report.trouble:
                    report.trouble = CLOSED.format(len(survey.closed))
            self._analyse(progress)
        with _noting_trouble(report):
            watched_folders.note_look(workspace, self.folder.id, report.trouble, report.of_erased)
        return report

    def _survey(self, report: Report) -> Survey | None:
        try:
            return Survey(self.workspace, self.folder, self._places)
        except OSError as error:
            report.trouble = OUT_OF_REACH.format(error.strerror)
            return None

    def _analyse(self, progress: Progress) -> None:
        """So that Compare has nothing to wait for."""
        workspace = self.workspace
        for cohort in watched_files.cohorts_to_analyse(workspace):
            try:
                cohorts_embryos = embryos.of_cohort(workspace, cohort)
                if any(embryo.has_files for embryo in cohorts_embryos):
                    models = registry.active_models(workspace)
                    ranking.rank(workspace, WATCHER, models, cohorts_embryos, progress)
            except Exception as error:
                # Compare will tell of it. Here it would stop every later round too.
                if not is_unexpected(error):
                    raise
            watched_files.note_analysed(workspace, cohort)


@contextmanager
def watching(
    workspace: Workspace, user: User, path: Path, dataset: str | None = None
) -> Iterator[Watcher]:
    """It raises if another watcher has the folder, or one around it or inside it."""
    require(user, Right.ADMINISTER)
    folder = folders.checked(workspace, path, dataset)
    with ExitStack() as stack:
        try:
            lock = folders.lock_of(workspace, folder.path)
            stack.enter_context(lock.acquire(SECONDS_FOR_THE_LOCK))
        except Timeout:
            raise UserError(f"{folder.path} is already being watched.") from None
        folders.refuse_overlap(workspace, folder.path)
        yield Watcher(workspace, watched_folders.put(workspace, *folder))


@contextmanager
def _noting_trouble(report: Report) -> Iterator[None]:
    """A busy workspace or a full disk ends the round, and not the watching."""
    try:
        yield
    except Exception as error:
        if is_unexpected(error):
            raise
        report.trouble = explain(error)
