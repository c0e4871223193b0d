"""The ranking as reports and sheets. Each download goes on the trail."""

from collections.abc import Callable, Sequence

import streamlit as st

from embryo_core.dashboard import widgets
from embryo_core.dashboard.session import Visit
from embryo_core.records.cohort import Cohort
from embryo_core.reports.pdf.cohort_report import cohort_report
from embryo_core.reports.pdf.patient_report import patient_report
from embryo_core.reports.spreadsheets import Row, csv_bytes, xlsx_bytes
from embryo_core.reports.tables import ranking_row
from embryo_core.scoring.results import Result
from embryo_core.services import cohorts, decisions, demo_workspace


def show(visit: Visit, cohort: Cohort, results: Sequence[Result], across_cycles: bool) -> None:
    title = f"{cohort.key.patient_id}, frozen embryos" if across_cycles else cohort.title
    history = decisions.history(*visit, [result.embryo for result in results])
    simulated = demo_workspace.is_demo(visit.workspace)

    def offer(label: str, name: str, make: Callable[[], bytes]) -> None:
        def note_and_make() -> bytes:
            with visit.workspace.again() as workspace:
                cohorts.note_export(workspace, visit.user, cohort, name)
            return make()

        widgets.download(label, f"cohort-{cohort.id}-{name}", note_and_make, width="stretch")

    def for_the_notes() -> bytes:
        return cohort_report(title, results, history, simulated)

    def for_the_patient() -> bytes:
        return patient_report(title, results, simulated)

    def rows() -> Sequence[Row]:
        return widgets.marked([ranking_row(result) for result in results], simulated)

    with st.popover("Print or export", icon=":material/print:"):
        offer("Report for the notes", "report.pdf", for_the_notes)
        offer("Report for the patient", "patient.pdf", for_the_patient)
        offer("Ranking as CSV", "ranking.csv", lambda: csv_bytes(rows()))
        offer("Ranking as xlsx", "ranking.xlsx", lambda: xlsx_bytes(rows()))
