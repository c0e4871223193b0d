import io
import subprocess
import sys
import tempfile
from dataclasses import replace
from datetime import date, timedelta

import openpyxl
import pytest

from embryo_core.common import limits
from embryo_core.common.errors import UserError
from embryo_core.common.files import File
from embryo_core.intake.sheets.reading import read_sheet
from embryo_core.records.events import Event, Source
from embryo_core.records.frames import Frame
from embryo_core.records.questions import Questions
from embryo_core.records.roles import OWNER
from embryo_core.records.time_lapse import TimeLapse
from embryo_core.records.words import NOTICE, SIMULATED, Fate
from embryo_core.reports.pdf.notes_report import notes_report
from embryo_core.reports.spreadsheets import csv_bytes, xlsx_bytes
from embryo_core.services import decisions, erasure, printing
from embryo_core.storage.workspace import Workspace
from tests.helpers import decide, drawn, ranked, store, trail_of
from tests.reports.printed import (
    by_the_trained_model,
    cohort_of,
    notes,
    pages,
    printout,
    reader,
    text_of,
    view,
    words_placed,
)

FORMULA = "=HYPERLINK(1)"


def give(workspace, fate, *ids, note="", text="", **said):
    results = ranked(workspace, text)
    chosen = [result for result in results if result.embryo.key.embryo_id in ids]
    decide(workspace, results, chosen, fate, note, **said)


def in_order(text, *parts):
    places = [text.index(part) for part in parts]
    return places == sorted(places)


def test_before_any_transfer_the_report_is_the_ranking(workspace):
    cohort_of(workspace, 2)
    (page,) = pages(notes(workspace))
    assert in_order(page, "Embryo ranking", "Test Name", "Born 2 Mar 1990", "ID P7", "Age 36")
    assert page.count("PGT-A not tested") == 2 and page.count("Published estimate") == 1
    assert in_order(page, "Embryologist:", "Clinician:", "Witness:", "clinical-estimate", NOTICE)


def test_the_transfer_leads_one_page_however_many_freezes_follow(workspace):
    rows = [f"P,1,{n},e{n},36,4AB,5,euploid,26,38,{62 if n == 1 else 51},57" for n in range(1, 7)]
    sheet = "\n".join(["patient,cycle,embryo,image,age,gardner,day,pgt,t2,t3,t5,t8", *rows])
    store(workspace, {f"e{n}.jpg": drawn(n) for n in range(1, 7)}, sheet)
    last = ranked(workspace)[-1].embryo.key.embryo_id
    give(workspace, Fate.TRANSFERRED, last, note="**As agreed** {nb}", witness="<b>W</b>")
    for result in ranked(workspace)[:4]:
        give(workspace, Fate.FROZEN, result.embryo.key.embryo_id)
    pdf = notes(workspace)
    (page,) = pages(pdf)
    lead = f"Embryo {last} transferred", "fresh transfer", "PGT-A euploid", "6th of 6", "<b>W</b>"
    rest = "**As agreed** {nb}", "Pregnancy test due", "· Frozen", "5th", "Timings"
    assert in_order(page, *lead, *rest, "62.0?", "Doubtful", "Decisions")
    widths = [picture.image.width for picture in reader(pdf).pages[0].images]
    assert len(widths) == 6 and widths[0] > 2 * max(widths[1:])


def test_the_latest_of_a_sheets_transfers_leads_with_its_outcome(workspace):
    sheet = (
        "patient,cycle,embryo,gardner,fate,transfer_date,transfer_type,live_birth\n"
        "P,1,1,4AA,transferred,2024-01-15,fresh,no\nP,1,2,3BB,transferred,2024-06-20,frozen,yes"
    )
    store(workspace, {}, sheet)
    latest = "Embryo 2 transferred", "20 Jun 2024 · frozen transfer", "From a sheet", "Live birth"
    earlier = "Earlier transfer", "Embryo 1 transferred", "15 Jan 2024", "No live birth"
    assert in_order(text_of(notes(workspace)), *latest, *earlier)


def test_a_timing_that_was_only_detected_is_marked(workspace):
    cohort_of(workspace, 1)
    read = printout(workspace)
    events = {"t2": Event(1, source=Source.CONFIRMED), "t3": Event(2), "t4": Event(3, 0.5)}
    frames = [Frame(1, 26.0), Frame(2, 37.0), Frame(3, 38.0)]
    read.results[0].embryo.time_lapse = TimeLapse("film", frames, events=events)
    assert "26.0 37.0* 38.0*? * Detected by the program" in text_of(notes_report(read))


def test_a_withdrawn_transfer_is_marked_and_heads_nothing(workspace):
    cohort_of(workspace, 2)
    give(workspace, Fate.TRANSFERRED, "1")
    decisions.clear_fate(workspace, OWNER, ranked(workspace)[-1].embryo)
    text = text_of(notes(workspace))
    assert "Withdrawn on" in text and "Embryo 1 transferred" not in text


def test_the_frozen_view_has_its_own_decisions_with_their_cycles(workspace):
    rows = "P,C1,1,4AA\nP,C1,2,3CC\nP,C2,1,4BB"
    store(workspace, {}, f"patient,cycle,embryo,gardner\n{rows}")
    give(workspace, Fate.DISCARDED, "2", text="C1")
    for cycle in ("C1", "C2"):
        give(workspace, Fate.FROZEN, "1", text=cycle, done_on=date.today() - timedelta(60))
    give(workspace, Fate.TRANSFERRED, "1", text="C2")
    report, decided = text_of(notes(workspace, across_cycles=True)).split("Decisions")
    assert "Embryo 1, cycle C2 transferred" in report and "All cycles" in report
    assert in_order(decided, "Frozen Embryo 1, cycle C1", "Transferred Embryo 1, cycle C2")
    assert "Discarded" not in decided


def test_nothing_is_cut_short_or_runs_off_the_page(workspace):
    ids = [f"{n:02}".ljust(limits.ID_LENGTH, "W") for n in range(42)]
    patient, note = "M" * limits.ID_LENGTH, " ".join(f"n{n}" for n in range(2500))
    rows = [f"{patient},1,{embryo_id},4AB,26" for embryo_id in ids]
    store(workspace, {}, "\n".join(["patient,cycle,embryo,gardner,t2", *rows]))
    give(workspace, Fate.TRANSFERRED, ids[5], note=note)
    pdf = notes(workspace)
    every_page = pages(pdf)
    for number, page in enumerate(every_page, 1):
        assert patient in page.replace(" ", "") and NOTICE in page
        assert f"Page {number} of {len(every_page)}" in page
    text = " ".join(every_page)
    cards = text.split("To bear in mind")[0].replace(" ", "")
    assert all(embryo_id in cards for embryo_id in ids)
    assert set(note.split()) <= set(text.split()) and "…" not in text
    for word in words_placed(pdf):
        assert 40 < word.left < word.right < 555 and 25 < word.top < 820


def test_a_calibrated_models_report_has_the_chance_from_those_left(trained_clinic):
    text = text_of(notes_report(replace(by_the_trained_model(trained_clinic), is_simulated=True)))
    assert "Chance of at least one birth" in text and SIMULATED in text
    assert not any(word in text.lower() for word in ("member", "moment", "slot", "fusion"))


def test_a_file_is_made_from_the_record_as_it_is_then_and_goes_on_the_trail(workspace):
    cohort_of(workspace, 2)
    on_the_screen = view(workspace)
    with Workspace(workspace.path) as another_tab:
        give(another_tab, Fate.TRANSFERRED, "2")
    pdf = printing.export(workspace, OWNER, on_the_screen, "report.pdf", notes_report)
    assert "Embryo 2 transferred" in text_of(pdf)
    assert trail_of(workspace)[0].subject.endswith("report.pdf")


def test_a_cohort_that_has_gone_gives_no_file_of_hers_or_of_the_next_patients(workspace):
    cohort_of(workspace, 1)
    on_the_screen = view(workspace)
    erasure.erase(workspace, OWNER, on_the_screen.cohort.id)
    store(workspace, {}, "patient,cycle,embryo,gardner\nNEXT,1,1,4AA")
    with pytest.raises(UserError, match="no longer here"):
        printing.export(workspace, OWNER, on_the_screen, "report.pdf", notes_report)


def test_a_report_needs_no_temporary_folder(workspace, monkeypatch, tmp_path):
    cohort_of(workspace, 1, name="山田")
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "cleaned"))
    assert "山田" in text_of(notes(workspace))


def test_the_pdf_libraries_wait_until_a_report_is_asked_for():
    check = "import sys, embryo_core.dashboard.compare.downloads; sys.exit('fpdf' in sys.modules)"
    subprocess.run([sys.executable, "-c", check], check=True)


def test_a_formula_stays_text_and_reads_back_the_same():
    rows = [{"embryo_id": FORMULA, "age": -1.5}]
    assert csv_bytes(rows).decode("utf-8-sig") == f"embryo_id,age\n'{FORMULA},-1.5\n"
    cell = openpyxl.load_workbook(io.BytesIO(xlsx_bytes(rows))).active["A2"]
    assert (cell.value, cell.data_type) == (FORMULA, "s")
    assert (
        read_sheet(File.in_memory("s.csv", csv_bytes(rows)), Questions()).rows[0].key.embryo_id
        == FORMULA
    )
