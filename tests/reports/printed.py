"""Make real PDFs, and read them back."""

import io
import subprocess
from dataclasses import replace
from typing import NamedTuple
from xml.etree import ElementTree

import pypdf

from embryo_core.records.roles import OWNER
from embryo_core.reports.pdf.notes_report import notes_report
from embryo_core.services import cohorts, comparing, printing, ranking, registry
from tests.helpers import store


class Word(NamedTuple):
    """Where it is on its page, in points."""

    text: str
    left: float
    right: float
    top: float


def cohort_of(workspace, size, name="Test Name"):
    """Graded, with no pictures, which keeps it quick."""
    grades = ["4AA", "4BB", "3CC"]
    rows = [f"P7,{name},1990-03-02,1,{n + 1},36,{grades[n]},5" for n in range(size)]
    header = "patient,patient_name,date_of_birth,cycle,embryo,age,gardner,day"
    store(workspace, {}, "\n".join([header, *rows]))


def view(workspace, text="", across_cycles=False):
    cohort = cohorts.search(workspace, OWNER, text)[0]
    return comparing.view_of(workspace, OWNER, cohort.id, across_cycles)


def printout(workspace, text="", across_cycles=False):
    return printing.read_again(workspace, OWNER, view(workspace, text, across_cycles))


def by_the_trained_model(trained_clinic):
    """The open cohort, without activating anything in a workspace that tests share."""
    read = printout(trained_clinic, "SIM-A")
    models = registry.active_models(trained_clinic, instead="five")
    return replace(read, results=ranking.rank(trained_clinic, OWNER, models, read.view.embryos))


def notes(workspace, across_cycles=False):
    return notes_report(printout(workspace, across_cycles=across_cycles))


def reader(pdf):
    return pypdf.PdfReader(io.BytesIO(pdf))


def pages(pdf):
    return [" ".join(page.extract_text().split()) for page in reader(pdf).pages]


def text_of(pdf):
    return " ".join(pages(pdf))


def words_placed(pdf):
    done = subprocess.run(
        ["pdftotext", "-bbox", "-", "-"], input=pdf, capture_output=True, check=True
    )
    return [
        Word(word.text, *(float(word.get(edge)) for edge in ("xMin", "xMax", "yMin")))
        for word in ElementTree.fromstring(done.stdout).iterfind(".//{*}word")
    ]
