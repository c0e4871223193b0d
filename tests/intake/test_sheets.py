import csv
import io
import tracemalloc
import zipfile
from datetime import date, datetime

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from embryo_core.common import limits
from embryo_core.common.errors import UserError
from embryo_core.common.files import File
from embryo_core.intake.sheets.reading import read_sheet
from embryo_core.records.embryo import Key
from embryo_core.records.questions import Questions, UnansweredError
from embryo_core.records.unread import UNREAD
from tests.helpers import batch_of, zipped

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


def read(content, name="sheet.csv", **answers):
    data = content if isinstance(content, bytes) else content.encode()
    questions = Questions(answers)
    sheet = read_sheet(File.in_memory(name, data), questions)
    if questions.unanswered:
        raise UnansweredError(questions.unanswered)
    return sheet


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
    sheet = read(text.getvalue().encode(encoding), encoding="cp1252")
    assert keys_and_facts(sheet) == MEANT
    assert not sheet.problems


@pytest.mark.parametrize(
    ("name", "encoding"),
    [("Иванова Мария", "cp1251"), ("山田はなこ", "cp932"), ("Peña Núñez", "cp1252")],
)
def test_legacy_encodings_keep_names(name, encoding):
    sheet = read(f"patient;embryo\n{name};1\n{name};2\n".encode(encoding), encoding=encoding)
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
        ("live_birth", "maybe", "not one of"),
    ],
)
def test_a_bad_cell_is_named_and_only_its_text_is_kept(header, cell, cause):
    sheet = read(f"Title\nembryo;{header};bmi\n1;{cell};22")
    assert sheet.rows[0].facts == {UNREAD[header.lower()]: cell, "bmi": 22}
    assert all(part in sheet.problems[0] for part in ("row 3", header, cause))


def test_half_a_date_is_no_date():
    assert "not a whole" in read("embryo,transfer_date\n1,March 2024").problems[0]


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


@pytest.mark.slow
def test_the_limit_itself_is_not_too_many():
    lines = "".join(f"{number}\n" for number in range(limits.SHEET_ROWS))
    assert len(read(f"Title\nembryo\n{lines}").rows) == limits.SHEET_ROWS


def test_other_letters_in_an_id_that_is_not_unicode_are_asked_about():
    with pytest.raises(UnansweredError, match=r"(?s)Côté \(Western\).*Cфtй \(Cyrillic\)"):
        read("patient,embryo\nCôté,1".encode("cp1252"))


def test_other_letters_that_change_no_id_are_not():
    assert read("patient,embryo,note\nA,1,très bien".encode("cp1252")).rows[0].key == Key(
        "A", "", "1"
    )


BLOCKS = "patient,cycle,embryo\nA,1,1\n,,2\n,2,1\n\nB,1,1\n,,2"


def test_a_patient_on_her_first_row_alone_is_asked_about():
    with pytest.raises(UnansweredError, match=r"row 3 .* patient A, cycle 1"):
        read(BLOCKS)


def test_once_confirmed_she_holds_for_the_rows_below():
    keys = ["".join(row.key) for row in read(BLOCKS, blanks="above").rows]
    assert keys == ["A11", "A12", "A21", "B11", "B12"]


def test_but_not_for_the_next_patient_whose_id_was_forgotten():
    sheet = read("patient,embryo\nA,1\n,2\n,1\n,2\nB,1\n,2", blanks="above")
    assert [row.key.patient_id for row in sheet.rows] == ["A", "A", "B", "B"]
    assert "row 4" in sheet.problems[0]


def test_a_six_digit_date_that_lost_its_zero_is_no_spreadsheet_serial():
    sheet = read("patient,DOB\nA,10290\nB,130290", dates="day-first")
    assert [row.facts["date_of_birth"] for row in sheet.rows] == ["1990-02-01", "1990-02-13"]


def test_a_date_that_does_not_fit_the_labs_order_is_not_turned_round():
    assert "plausible" in read("embryo,transfer_date\n1,021324", dates="day-first").problems[0]


def test_repeated_headers_that_disagree_keep_both_cells():
    assert read("embryo,Age,Age\n1,34,41").rows[0].facts == {UNREAD["age"]: "34 or 41"}


def test_a_frozen_embryo_that_is_also_ticked_as_transferred_is_transferred():
    sheet = read("embryo,fate,Transferred\n1,frozen,yes\n2,frozen,no", column="fate")
    assert [row.facts["fate"] for row in sheet.rows] == ["transferred", "frozen"]


def test_results_with_no_embryo_column_are_not_given_to_the_whole_cycle():
    with pytest.raises(UserError, match="no column that names the embryo"):
        read("patient,Vial,pgt\nA,1,euploid\nA,2,mosaic")


def changed_workbook(part, old, new):
    workbook, file = openpyxl.Workbook(), io.BytesIO()
    workbook.active.append(["embryo", "age"])
    workbook.active.append([1, 34])
    workbook.save(file)
    with zipfile.ZipFile(file) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    assert old in parts[part]
    return zipped(parts | {part: parts[part].replace(old, new)})


def test_a_vast_merged_range_takes_no_memory():
    merged = b'</sheetData><mergeCells><mergeCell ref="E1:X1048576"/></mergeCells>'
    content = changed_workbook("xl/worksheets/sheet1.xml", b"</sheetData>", merged)
    tracemalloc.start()
    sheet = read(content)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert (sheet.rows[0].facts, peak < 20 * limits.MEGABYTE) == ({"age": 34}, True)


def test_a_strict_workbook_is_named():
    old, new = (
        b"schemas.openxmlformats.org/officeDocument/2006",
        b"purl.oclc.org/ooxml/officeDocument",
    )
    with pytest.raises(UserError, match="Strict"):
        read(changed_workbook("_rels/.rels", old, new))


def test_a_pdf_is_named_whether_it_is_given_as_a_sheet_or_lies_among_the_pictures():
    with pytest.raises(UserError, match="PDF"):
        read(b"%PDF-1.7\n")
    assert "is a PDF" in batch_of({"pgt.pdf": b"%PDF"}).problems[0]


@pytest.mark.parametrize("below", ["#N/A,3\n,4", "\n,1"])
def test_nor_after_a_row_that_was_left_out_or_a_gap_where_the_numbers_go_back(below):
    sheet = read(f"patient,embryo\nA,2\n{below}", blanks="above")
    assert [row.key.patient_id for row in sheet.rows] == ["A"]


@pytest.mark.parametrize(
    ("answer", "meant"), [("day-first", "2024-01-04"), ("day-count", "2009-11-07")]
)
def test_five_digits_that_may_be_either_kind_of_date_are_asked_about(answer, meant):
    sheet = "embryo,transfer_date\n1,40124"
    with pytest.raises(UnansweredError):
        read(sheet)
    assert read(sheet, dates=answer).rows[0].facts == {"transfer_date": meant}


def test_five_digits_that_can_only_be_a_serial_are_not():
    assert read("embryo,transfer_date\n1,45321").rows[0].facts == {"transfer_date": "2024-01-30"}


def test_a_header_gives_a_fate_only_if_it_says_nothing_else():
    with pytest.raises(UnansweredError, match='"yes"'):
        read("embryo,Not discarded\n1,yes", column="fate")


def test_an_answer_about_accents_is_not_taken_for_another_alphabet():
    asked = Questions({"encoding": "cp1252"})
    read_sheet(File.in_memory("s.csv", "patient,embryo\nCôté,1".encode("cp1252")), asked)
    later = Questions(profile=asked.lessons)
    read_sheet(File.in_memory("s.csv", "patient,embryo\nИванова,1".encode("cp1251")), later)
    assert later.unanswered


@pytest.mark.parametrize(
    "sheet", ["cycle,age,Visit\nC,34,1\nC,34,2", "cycle,age,pgt,live_birth\nC,34,untested,yes"]
)
def test_a_table_of_cycles_is_still_read(sheet):
    assert read(sheet).rows[0].facts["age"] == 34
