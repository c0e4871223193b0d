import io

import openpyxl
import pypdf
import pytest

from embryo_core.common.files import File
from embryo_core.intake.sheets.reading import read_sheet
from embryo_core.records.questions import Questions
from embryo_core.records.roles import OWNER
from embryo_core.records.words import NOTICE, Fate
from embryo_core.reports.pdf.cohort_report import cohort_report
from embryo_core.reports.pdf.patient_report import patient_report
from embryo_core.reports.spreadsheets import csv_bytes, xlsx_bytes
from embryo_core.services import (
    decisions,
)
from tests.helpers import (
    decide,
    drawn,
    ranked,
    store,
)

FORMULA = "=HYPERLINK(1)"


def pages(pdf):
    return [
        " ".join(page.extract_text().split()) for page in pypdf.PdfReader(io.BytesIO(pdf)).pages
    ]


def cohort_of(workspace, size):
    lines = [f"P,1,<b>{n}</b>,e{n},36,4AB,5" for n in range(size)]
    store(
        workspace,
        {f"e{n}.jpg": drawn(n, n % 4 - 2) for n in range(size)},
        "\n".join(["patient,cycle,embryo,image,age,gardner,day", *lines]),
    )
    return ranked(workspace)


@pytest.mark.parametrize("size", [3, 20, 40])
def test_the_cohort_report_is_one_page_with_the_decision(workspace, size):
    results = cohort_of(workspace, size)
    decide(workspace, results, results[:1], Fate.TRANSFERRED, "**As agreed**")
    history = decisions.history(workspace, OWNER, [result.embryo for result in results])
    (page,) = pages(cohort_report("Иванова 山田", results, history, simulated=False))
    assert all(
        part in page
        for part in ("Иванова", "山田", "<b>1</b>", "**As agreed**", "clinical-estimate", NOTICE)
    )


def test_the_published_estimate_stays_off_the_patients_report(workspace):
    results = cohort_of(workspace, 2)
    assert "Published estimate" in pages(cohort_report("P", results, [], False))[0]
    (page,) = pages(patient_report("P", results, simulated=True))
    assert not any(part in page for part in ("%", "of 100", "estimate"))
    assert NOTICE in page and "Simulated" in page


def test_a_formula_stays_text_and_reads_back_the_same():
    rows = [{"embryo_id": FORMULA, "age": -1.5}]
    assert csv_bytes(rows).decode("utf-8-sig") == f"embryo_id,age\n'{FORMULA},-1.5\n"
    cell = openpyxl.load_workbook(io.BytesIO(xlsx_bytes(rows))).active["A2"]
    assert (cell.value, cell.data_type) == (FORMULA, "s")
    assert (
        read_sheet(File.in_memory("s.csv", csv_bytes(rows)), Questions()).rows[0].key.embryo_id
        == FORMULA
    )
