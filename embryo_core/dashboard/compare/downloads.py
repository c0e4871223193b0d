"""The ranking as reports and sheets, each made from the record when its button is pressed."""

from collections.abc import Callable, Sequence
from functools import partial

import streamlit as st

from embryo_core.dashboard import text, widgets
from embryo_core.dashboard.session import Visit
from embryo_core.reports.pdf import translations
from embryo_core.reports.pdf.translations import Language
from embryo_core.reports.spreadsheets import Row, csv_bytes, xlsx_bytes
from embryo_core.reports.tables import ranking_row
from embryo_core.services import printing
from embryo_core.services.comparing import View
from embryo_core.services.printing import Printout


def show(visit: Visit, view: View) -> None:
    def offer(label: str, name: str, make: Callable[[Printout], bytes]) -> None:
        def export() -> bytes:
            return printing.export(*visit, view, name, make)

        file_name = f"cohort-{view.key}-{name}"
        widgets.download(label, file_name, export, key=f"download-{file_name}", width="stretch")

    with st.popover("Print or export", icon=":material/print:", key=f"print-{view.key}"):
        offer("Report for the notes", "report.pdf", _for_the_notes)
        language = _chosen_language(visit, view)
        for_the_patient = partial(_for_the_patient, language)
        offer("Report for the patient", f"patient-{language.code}.pdf", for_the_patient)
        offer("Ranking as CSV", "ranking.csv", lambda printout: csv_bytes(_rows(printout)))
        offer("Ranking as xlsx", "ranking.xlsx", lambda printout: xlsx_bytes(_rows(printout)))


def _chosen_language(visit: Visit, view: View) -> Language:
    languages, problems = translations.on_offer(visit.workspace.path)
    code = st.selectbox(
        "Patient's language",
        list(languages),
        format_func=lambda code: languages[code].name,
        key=f"language-{view.key}",
    )
    text.notices(problems, "warning")
    return languages[code]


# The PDF libraries are slow to import, so they wait until a report is asked for.
def _for_the_notes(printout: Printout) -> bytes:
    from embryo_core.reports.pdf.notes_report import notes_report

    return notes_report(printout)


def _for_the_patient(language: Language, printout: Printout) -> bytes:
    from embryo_core.reports.pdf.patient_report import patient_report

    return patient_report(printout, language)


def _rows(printout: Printout) -> Sequence[Row]:
    return [ranking_row(result) for result in printout.results]
