import io

import openpyxl
import pytest

from embryo_core.intake import profile_files
from embryo_core.records.words import SIMULATED
from embryo_core.reports.simulated_files import marked_content
from embryo_core.reports.spreadsheets import csv_bytes, xlsx_bytes
from tests.helpers import rows

ROW = {"patient": "Иванова", "note": '=1+1, "two"\nlines'}


@pytest.mark.parametrize("times", [1, 2])
def test_a_csv_gains_one_column_and_is_otherwise_the_same(times):
    content = plain = csv_bytes([ROW])
    for _ in range(times):
        content = marked_content("a.csv", content)
    (before,) = rows(plain.decode("utf-8-sig"))
    assert rows(content.decode("utf-8-sig")) == [before | {"simulated": SIMULATED}]
    assert content.count(b"simulated") == 1


def test_a_workbook_gains_a_column_and_its_text_stays_text():
    content = marked_content("a.xlsx", xlsx_bytes([ROW]))
    _, cells = openpyxl.load_workbook(io.BytesIO(content)).active.rows
    assert [cell.value for cell in cells] == [*ROW.values(), SIMULATED]
    assert {cell.data_type for cell in cells} == {"s"}


def test_a_marked_profile_can_still_be_imported():
    topics = {"column": {"Destino": "fate"}}
    content = marked_content("a.json", profile_files.to_bytes(profile_files.from_json(topics)))
    assert b"simulated clinic" in content
    assert profile_files.as_json(profile_files.from_bytes(content)) == topics
