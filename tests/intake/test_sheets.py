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
from embryo_core.intake.batches import read_batch, read_sheet
from embryo_core.intake.sheets.cells import read_cell
from embryo_core.records.columns import COLUMNS
from embryo_core.records.embryo import Key

TABLE = [
    ["patient_id", "embryo_id", "age", "amh_ng_ml", "gardner", "live_birth", "transfer_date"],
    ["007", "Zoë 1", "34.5", "1.26", "4AB", "yes", "2023-03-25"],
    ["Müller", "02", "41", "", "3BC", "no", "2023-04-05"],
]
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


def read(content, name="sheet.csv", **options):
    return read_sheet(
        File.in_memory(name, content if isinstance(content, bytes) else content.encode()), **options
    )


def workbook(fill):
    book, file = openpyxl.Workbook(), io.BytesIO()
    fill(book)
    book.save(file)
    return read(file.getvalue(), "sheet.xlsx")


@given(
    separator=st.sampled_from(",;\t"),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    line_end=st.sampled_from(["\n", "\r\n", "\r"]),
    above=st.sampled_from([[], [["Embryos, March; lab 2"], []], [[""] * 7]]),
    case=st.sampled_from([str, str.upper, lambda header: header.replace("_", " ").title()]),
    dates=st.sampled_from(
        ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%d %b %Y", "%Y/%m/%d 00:00"]
    ),
    decimal=st.sampled_from(".,"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_every_way_of_saving_gives_the_same_values(
    separator, encoding, line_end, above, case, dates, decimal, quoting
):
    body = [
        [cell.replace(".", decimal) for cell in row[:-1]]
        + [date.fromisoformat(row[-1]).strftime(dates)]
        for row in TABLE[1:]
    ]
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator, lineterminator=line_end, quoting=quoting)
    writer.writerows([*above, list(map(case, TABLE[0])), body[0], [], body[1], [""] * 7])
    sheet = read(text.getvalue().encode(encoding))
    assert ([(row.key, row.facts) for row in sheet.rows], sheet.problems) == (MEANT, [])


@pytest.mark.parametrize(
    ("name", "encoding"),
    [("Иванова Мария", "cp1251"), ("山田はなこ", "cp932"), ("Peña Núñez", "cp1252")],
)
def test_legacy_encodings_keep_names(name, encoding):
    assert (
        read(f"patient;embryo\n{name};1\n{name};2\n".encode(encoding)).rows[0].key.patient_id
        == name
    )


def test_a_workbook_keeps_zeros_merged_cells_and_all_its_worksheets():
    def fill(book):
        for row in (
            ["Title"],
            ["Patient ID", "Embryo ID", "Transfer date"],
            [7, 1, datetime(2023, 4, 5)],
            [None, 2],
        ):
            book.active.append(row)
        book.active["A3"].number_format = "000"
        book.active.merge_cells("A3:A4")
        book.create_sheet("More").append(["patient", "age"])
        book["More"].append(["007", 33])

    assert [(row.key, row.facts) for row in workbook(fill).rows] == [
        (Key("007", "", "1"), {"transfer_date": "2023-04-05"}),
        (Key("007", "", "2"), {}),
        (Key("007"), {"age": 33}),
    ]


@pytest.mark.parametrize(
    ("column", "cell", "facts"),
    [
        ("gardner", "4aa", {"expansion": "4", "icm": "A", "te": "A"}),
        ("gardner", "4 AB", {"expansion": "4", "icm": "A", "te": "B"}),
        ("gardner", "4A-B+", {"expansion": "4", "icm": "A-", "te": "B+"}),
        ("gardner", "1-2", {"expansion": "1-2"}),
        ("icm", "B-/C", {"icm": "B-/C"}),
        ("amh_pmol_l", "14,28", {"amh_ng_ml": 2}),
        ("amh_ng_ml", "<0.1", {"amh_ng_ml": 0.05}),
        ("pgt", "No result", {"pgt": "no_result"}),
        ("pgt", "Low-level mosaic", {"pgt": "mosaic"}),
        ("pgt", "47,XX,+21", {"pgt": "aneuploid"}),
        ("pgt", "Euploid, PGT-M affected", {"pgt": "affected"}),
        ("pronuclei", "2PN", {"pronuclei": 2}),
        ("day", "D5", {"day": 5}),
        ("live_birth", "TRUE", {"live_birth": "yes"}),
        ("live_birth", "0.0", {"live_birth": "no"}),
        ("live_birth", "pending", {}),
        ("live_birth", "N/A", {}),
    ],
)
def test_cells(column, cell, facts):
    assert read_cell(column, cell) == facts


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
    assert read("embryo,AMH\n1,14.28", chosen={"amh": "amh_pmol_l"}).rows[0].facts == {
        "amh_ng_ml": 2
    }


def test_an_unquoted_decimal_comma_does_not_shift_the_row():
    sheet = read("embryo,age,bmi\n1,34,5,22")
    assert not sheet.rows
    assert "more cells than the header" in sheet.problems[0]


@pytest.mark.parametrize("name", ["Faë Röfü-Riçvädâ", "Иванова", "да", "佐藤", "胚胎"])
def test_utf_8_is_never_taken_for_a_code_page(name):
    for count in (1, 6):
        sheet = read(
            "patient_id;embryo_id;age;gardner\n" + f"{name};1;34;4AB\nSmith;1;33;3BB\n" * count
        )
        assert sheet.rows[0].key.patient_id == name


def test_ids_saved_as_decimals_are_whole_again():
    assert [row.key for row in read("cycle,embryo\n1.0,1.0\n1.0,1.1").rows] == [
        Key("", "1", "1.0"),
        Key("", "1", "1.1"),
    ]


def test_a_column_with_no_header_is_passed_over():
    assert read("embryo;age;\n1;34;ring back\n").rows[0].facts == {"age": 34}


def test_too_many_rows_are_refused():
    with pytest.raises(UserError, match="rows"):
        read("embryo\n" + "1\n" * (limits.SHEET_ROWS + 1))


@given(
    st.sampled_from(list(COLUMNS)),
    st.text("0123456789.,-/<+ ABabeEyn:²٣", max_size=12) | st.text(max_size=8),
)
def test_any_cell_gives_a_value_in_range_or_a_reason(column, text):
    try:
        facts = read_cell(column, text)
    except ValueError as error:
        assert str(error).split()[0] in ("is", "looks", "could")
    else:
        assert all(
            isinstance(v, str) or COLUMNS[name].low <= v <= COLUMNS[name].high
            for name, v in facts.items()
        )


@given(st.sampled_from([b"", b"embryo,age\n", b"PK\x03\x04"]), st.binary(max_size=200))
def test_any_file_gives_a_sheet_or_a_message(start, junk):
    try:
        assert all(any(row.key) or row.image for row in read(start + junk).rows)
    except UserError as error:
        assert "sheet.csv" in str(error)


def test_stork_a_imports_as_it_is(data):
    batch = read_batch([data / "stork_a/images"], data / "stork_a/test-samples.xlsx")
    facts = {embryo.key.embryo_id: embryo.facts for embryo in batch.embryos if embryo.pictures}
    assert (len(facts), batch.problems) == (18, [])
    assert {"age": 45, "expansion": "2-3", "icm": "B-/C", "t2": 31.03}.items() <= facts[
        "image 10"
    ].items()


def test_kromp_is_decoded(data):
    batch = read_batch([], data / "kromp/Clincial_annotations.csv")
    facts = {embryo.key.embryo_id: embryo.facts for embryo in batch.embryos}
    assert (len(facts), sum(own["live_birth"] == "yes" for own in facts.values())) == (754, 234)
    assert (facts["187_1"]["amh_ng_ml"], facts["0002_01"]["amh_ng_ml"]) == (1.26, 10.9)
    assert (facts["0004_01"]["expansion"], facts["0004_01"]["icm"], "icm" in facts["187_1"]) == (
        "3",
        "A",
        False,
    )
    assert batch.problems and all(
        '"0' in problem and "date" in problem for problem in batch.problems
    )


def test_kromps_three_tables_are_joined(data):
    batch = read_batch([data / "kromp"], archive_tables=True)
    assert len(batch.embryos) == 2345
    assert [e.pictures[0].moment for e in batch.embryos if e.pictures] == ["blastocyst"] * 2
    assert (
        any("838_02" in problem for problem in batch.problems)
        or sum("grade_source" in e.facts for e in batch.embryos) == 300
    )
