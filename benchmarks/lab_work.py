"""A lab's work around the ranking, in a small simulated clinic and one of ten times the size."""

from collections.abc import Iterator
from datetime import date
from pathlib import Path

from benchmarks.harness import MOBILENET, embryo, scratch, table, timed, use_workspace
from embryo_core.records.roles import OWNER
from embryo_core.reports.pdf import translations
from embryo_core.reports.pdf.notes_report import notes_report
from embryo_core.reports.pdf.patient_report import patient_report
from embryo_core.reports.tables import ranking_row
from embryo_core.services import cohorts, comparing, demo_history, demo_workspace, printing
from embryo_core.simulation import clinic, research
from embryo_core.storage.workspace import Workspace
from tests.helpers import drawn, store_embryos

SCALES = (1, 10)
SEED = 18
# In the small clinic. It also decides on one cohort a month.
TRANSFERS = 70
CULTURED_COHORTS = 8
TIME_LAPSES = 5
COHORT_SIZE = 6
WATCHED_STILLS = 50

Timing = tuple[str, float]


def main() -> None:
    small, large = map(_clinic_at, SCALES)
    rows = ([name, seconds, large[name]] for name, seconds in small.items())
    table(["Work", "Small, s", "Ten times the size, s"], rows)


def _clinic_at(scale: int) -> dict[str, float]:
    with scratch() as folder, Workspace.at_home() as real, demo_workspace.open_demo(real) as demo:
        seconds = dict(_watching(folder / "watched", scale))
        use_workspace(demo.path)
        fill(demo, scale)
        return seconds | dict([*_reports(demo), *_commands(folder)])


def _watching(watched: Path, scale: int) -> Iterator[Timing]:
    """In the lab's own workspace, since the demo watches no folder."""
    watched.mkdir()
    for number in range(WATCHED_STILLS * scale):
        patient, place = divmod(number, COHORT_SIZE)
        (watched / f"P{patient}_C1_E{place + 1}.jpg").write_bytes(drawn(number))
    for found in ("new stills", "nothing new"):
        yield f"watch --once, {found}", embryo("watch", watched, "--once").seconds


def fill(demo: Workspace, scale: int) -> None:
    store_embryos(demo, clinic.past_transfers(TRANSFERS * scale, SEED), "past")
    store_embryos(demo, research.cultured_cohorts(CULTURED_COHORTS * scale), "cultured")
    store_embryos(demo, clinic.annotated_time_lapses(TIME_LAPSES * scale, SEED), "annotated")
    store_embryos(demo, clinic.open_cohort("PRINTED", COHORT_SIZE * scale, SEED), "open")
    demo_history.add_history(demo, OWNER, ranking_row, cohorts_a_month=scale)


def _reports(demo: Workspace) -> Iterator[Timing]:
    """Of a cohort that has been ranked, as on Compare."""
    (cohort,) = cohorts.search(demo, OWNER, "PRINTED")
    printout = printing.read_again(demo, OWNER, comparing.view_of(demo, OWNER, cohort.id))
    english = translations.on_offer(demo.path).by_code["en"]
    yield "PDF for the notes", timed(notes_report, printout)
    yield "PDF for the patient", timed(patient_report, printout, english)


def _commands(folder: Path) -> Iterator[Timing]:
    goals = {"births": "past", "grades": "past", "blastocysts": "cultured", "events": "annotated"}
    for goal, dataset in goals.items():
        trained = embryo("train", goal, "--dataset", dataset, "--name", goal, *MOBILENET)
        yield f"train {goal}", trained.seconds
    commands: dict[str, list[object]] = {
        "evaluate": ["evaluate", "births"],
        "report": ["report", "births", "--output", folder / "report.html"],
        "models activate, with its preview": ["models", "activate", "births"],
        "in-use": ["in-use"],
        "export --since": ["export", "--dataset", "past", "--since", date.today()],
    }
    for name, arguments in commands.items():
        yield name, embryo(*arguments).seconds
