import csv
import io
from datetime import date, datetime

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from embryo_core.common import limits
from embryo_core.common.errors import UserError
from embryo_core.common.files import File
from embryo_core.intake.batches import read_sheet
from embryo_core.records.embryo import Key

HEADER = ["patient_id", "embryo_id", "age", "amh_ng_ml", "gardner", "live_birth", "transfer_date"]
BODY = [
    ["007", "Zoë 1", "34.5", "1.26", "4AB", "yes", "2023-03-25"],
    ["Müller", "02", "41", "", "3BC", "no", "2023-04-05"],
]
BLANK_ROW = [""] * len(HEADER)
MEANT = [
    (
        Key("007", "", "Zoë 1"),
        {
            "age": 34.5,
            "amh_ng_ml": 1.26,
            "expansion": "4",
            "icm": "A",
            "te": "B",
            "live_birth": "yes",
            "transfer_date": "2023-03-25",
        },
    ),
    (
        Key("Müller", "", "02"),
        {
            "age": 41,
            "expansion": "3",
            "icm": "B",
            "te": "C",
            "live_birth": "no",
            "transfer_date": "2023-04-05",
        },
    ),
]


def read(content, name="sheet.csv", chosen=None):
    data = content if isinstance(content, bytes) else content.encode()
    return read_sheet(File.in_memory(name, data), chosen)


def read_workbook(workbook):
    file = io.BytesIO()
    workbook.save(file)
    return read(file.getvalue(), "sheet.xlsx")


def keys_and_facts(sheet):
    return [(row.key, row.facts) for row in sheet.rows]


def localised(row, decimal, date_format):
    *cells, transfer_date = row
    written_date = date.fromisoformat(transfer_date).strftime(date_format)
    return [*(cell.replace(".", decimal) for cell in cells), written_date]


@given(
    separator=st.sampled_from(",;\t"),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    line_end=st.sampled_from(["\n", "\r\n", "\r"]),
    above=st.sampled_from([[], [["Embryos, March; lab 2"], []], [BLANK_ROW]]),
    case=st.sampled_from([str, str.upper, lambda header: header.replace("_", " ").title()]),
    date_format=st.sampled_from(
        ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%d %b %Y", "%Y/%m/%d 00:00"]
    ),
    decimal=st.sampled_from(".,"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_every_way_of_saving_gives_the_same_values(
    separator, encoding, line_end, above, case, date_format, decimal, quoting
):
    header = [case(name) for name in HEADER]
    first, second = (localised(row, decimal, date_format) for row in BODY)
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator, lineterminator=line_end, quoting=quoting)
    writer.writerows([*above, header, first, [], second, BLANK_ROW])
    sheet = read(text.getvalue().encode(encoding))
    assert keys_and_facts(sheet) == MEANT
    assert not sheet.problems


@pytest.mark.parametrize(
    ("name", "encoding"),
    [("Иванова Мария", "cp1251"), ("山田はなこ", "cp932"), ("Peña Núñez", "cp1252")],
)
def test_legacy_encodings_keep_names(name, encoding):
    sheet = read(f"patient;embryo\n{name};1\n{name};2\n".encode(encoding))
    assert sheet.rows[0].key.patient_id == name


@pytest.mark.parametrize("name", ["Faë Röfü-Riçvädâ", "Иванова", "да", "佐藤", "胚胎"])
@pytest.mark.parametrize("repeats", [1, 6])
def test_utf_8_is_never_taken_for_a_code_page(name, repeats):
    body = f"{name};1;34;4AB\nSmith;1;33;3BB\n" * repeats
    assert read("patient_id;embryo_id;age;gardner\n" + body).rows[0].key.patient_id == name


def test_a_workbook_keeps_zeros_merged_cells_and_all_its_worksheets():
    workbook = openpyxl.Workbook()
    embryos = workbook.active
    embryos.append(["Title"])
    embryos.append(["Patient ID", "Embryo ID", "Transfer date"])
    embryos.append([7, 1, datetime(2023, 4, 5)])
    embryos.append([None, 2])
    embryos["A3"].number_format = "000"
    embryos.merge_cells("A3:A4")
    patients = workbook.create_sheet("More")
    patients.append(["patient", "age"])
    patients.append(["007", 33])

    assert keys_and_facts(read_workbook(workbook)) == [
        (Key("007", "", "1"), {"transfer_date": "2023-04-05"}),
        (Key("007", "", "2"), {}),
        (Key("007"), {"age": 33}),
    ]


@pytest.mark.parametrize(
    ("header", "cell", "cause"),
    [
        ("Age", "350", "outside 15 to 60"),
        ("amh_ng_ml", "01.Mai", "turned into a date"),
        ("expansion", "2-Jan", "turned into a date"),
        ("transfer_date", "01/02/2024", "day/month or month/day"),
        ("transfer_date", "March 2024", "not a whole"),
        ("live_birth", "maybe", "not one of"),
    ],
)
def test_a_bad_cell_is_named_and_left_out(header, cell, cause):
    sheet = read(f"Title\nembryo;{header};bmi\n1;{cell};22")
    assert sheet.rows[0].facts == {"bmi": 22}
    assert all(part in sheet.problems[0] for part in ("row 3", header, cause))


def test_amh_without_a_unit_is_asked_about():
    assert "ng/mL or pmol/L" in read("embryo,AMH\n1,14.28").problems[0]


def test_amh_is_read_in_the_unit_chosen():
    sheet = read("embryo,AMH\n1,14.28", chosen={"amh": "amh_pmol_l"})
    assert sheet.rows[0].facts == {"amh_ng_ml": 2}


def test_an_unquoted_decimal_comma_does_not_shift_the_row():
    sheet = read("embryo,age,bmi\n1,34,5,22")
    assert not sheet.rows
    assert "more cells than the header" in sheet.problems[0]


def test_ids_saved_as_decimals_are_whole_again():
    sheet = read("cycle,embryo\n1.0,1.0\n1.0,1.1")
    assert [row.key for row in sheet.rows] == [Key("", "1", "1.0"), Key("", "1", "1.1")]


def test_a_column_with_no_header_is_passed_over():
    assert read("embryo;age;\n1;34;ring back\n").rows[0].facts == {"age": 34}


def test_too_many_rows_are_refused():
    with pytest.raises(UserError, match="rows"):
        read("embryo\n" + "1\n" * (limits.SHEET_ROWS + 1))


@given(st.sampled_from([b"", b"embryo,age\n", b"PK\x03\x04"]), st.binary(max_size=200))
def test_any_file_gives_a_sheet_or_a_message(start, junk):
    try:
        assert all(any(row.key) or row.image for row in read(start + junk).rows)
    except UserError as error:
        assert "sheet.csv" in str(error)
