"""An embryo is offered only if all that might bar it was understood to allow it."""

import csv
import io
import re

import openpyxl
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from embryo_core.common.files import File
from embryo_core.intake import batches
from embryo_core.intake.matching import cycle_results, unmatched
from embryo_core.intake.sheets.reading import read_sheet
from embryo_core.records import unread
from embryo_core.records.questions import Questions, UnansweredError
from embryo_core.records.roles import OWNER
from embryo_core.records.unread import NO_ROW, UNREAD
from embryo_core.records.words import Fate, Genetics
from embryo_core.reports import reasons
from embryo_core.services import editing, policies, ranking, registry
from embryo_core.storage import preferences
from embryo_core.storage.workspace import Workspace
from tests.helpers import (
    batch_of,
    decide,
    export_as_csv,
    exported,
    let_days_pass,
    ranked,
    store,
    store_batch,
    stored,
)

IDS = "patient,cycle,embryo"
# The test's own account of each column: what allows an embryo, and what bars it or casts doubt.
ALLOWING = {
    "pgt": ["euploid", "normal", "46,XX", "no result", "not tested", "pending", "n/a"],
    "pgt_m": ["unaffected", "carrier", "not tested", "n/a"],
    "pronuclei": ["2", "2PN", "1PN", "0PN", "2.1PN", "n/a"],
    "fate": ["frozen", "vitrified", "in culture", "n/a"],
}
BARRING = {
    "pgt": ["aneuploid", "trisomy 21", "+16", "-22", "45,X", "abnormal", "affected", "del(5p)"],
    "pgt_m": ["affected", "pending", "no result"],
    "pronuclei": ["3", "3PN", ">2PN", "4 pn", "multi"],
    "fate": ["discarded", "transferred", "FET", "thawed", "donated"],
}
DOUBTING = ["?", "not", "maybe", "✗", "#N/A", "#REF!", "unknown", "see report", "аб", "*"]
JOINS = st.sampled_from([" ", ", ", "; ", "/", " or ", " (", ": "])


def as_csv(*rows):
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue()


def is_offered(column, text):
    """Through reading and ranking, with every question about it put off."""
    sheet = as_csv(["patient", "cycle", "embryo", column], ["P", "1", "1", text])
    embryos = batch_of([], sheet, Questions({"value": "hold"})).settled().embryos
    (result,) = ranking.rank(None, OWNER, registry.active_models(None), embryos)
    return result.exclusion is None


@st.composite
def spoilt_cells(draw):
    column = draw(st.sampled_from(list(ALLOWING)))
    spoiler = draw(st.sampled_from(BARRING[column] + DOUBTING))
    words = draw(st.lists(st.sampled_from(ALLOWING[column] + BARRING[column]), max_size=2))
    words.insert(draw(st.integers(0, len(words))), spoiler)
    text = words[0] + "".join(draw(JOINS) + word for word in words[1:])
    return column, draw(st.sampled_from([str, str.upper, str.title]))(text)


@settings(max_examples=600)
@given(spoilt_cells())
def test_a_word_that_bars_or_casts_doubt_is_never_outweighed(cell):
    assert not is_offered(*cell)


# Joined from letters, since `st.text` also draws the words that it finds in our own source.
JUMBLES = st.lists(st.characters(codec="utf-8"), max_size=12).map("".join)


@settings(max_examples=600)
@given(st.sampled_from(list(ALLOWING)), JUMBLES | st.text("0123456789 .,+-PNpn/", max_size=5))
@example("pgt", "0")
@example("pgt", "NONE")
@example("fate", "x")
def test_any_other_text_is_offered_only_if_it_spells_what_allows_it(column, text):
    spelt = re.sub(r"[\s\0\u200b\ufeff.,]|(?<=\d[.,])0+", "", text.casefold())
    blank = r"[-\u2013\u2014]*|n/?a|nan|null"
    allowing = f"{blank}|[012]1?(pn)?" if column == "pronuclei" else f"{blank}|nd|none|et"
    assert not is_offered(column, text) or re.fullmatch(allowing, spelt)


@pytest.mark.parametrize(("column", "text"), [(c, t) for c in ALLOWING for t in ALLOWING[c]])
def test_what_allows_an_embryo_does(column, text):
    assert is_offered(column, text)


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("Result", ["Normal", "Abnormal"]),
        ("Interpretation", ["Euploid", "Euploid"]),
        ("Karyotype", ["46,XX", "47,XY,+21"]),
        ("Заключение", ["эуплоидный", "анеуплоидный"]),
        ("判定", ["正倍数性", "異数性"]),
        ("Fertilisation", ["2PN", "3PN"]),
        ("Befund", ["2", "2", "3"]),
        ("Verbleib", ["eingefroren", "verworfen"]),
        ("Discarded", ["no", "yes"]),
        ("Notes", ["", "lab rang: aneuploid"]),
        ("", ["euploid", "aneuploid"]),
        ("Decision", ["Freeze", "Avoid"]),
        ("Chromosomes", ["OK", "-4"]),
        ("Day 1 PN", ["2", "3", "1"]),
        ("Day discarded", ["", "6"]),
        ("PGT lab result", ["N", "A"]),
        ("Transfer?", ["no", "yes"]),
        ("Recommendation", ["", "Do not transfer"]),
    ],
)
def test_an_unused_column_that_may_bar_an_embryo_is_asked_about(header, cells):
    sheet = as_csv(["embryo", header], *enumerate(cells, 1))
    (question,) = batch_of([], sheet).questions.unanswered
    assert question.topic == "column"


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("Sperm", ["fresh", "frozen"]),
        ("PGT lab", ["North", "South"]),
        ("Incubator", ["1", "2", "3"]),
    ],
)
def test_a_harmless_one_is_only_listed(header, cells):
    batch = batch_of([], as_csv(["embryo", header], *enumerate(cells, 1))).settled()
    assert batch.unused_columns == [header]


def test_a_formula_with_no_result_and_an_error_are_neither_blanks_nor_ids():
    workbook = openpyxl.Workbook()
    for row in (["embryo", "pgt"], [1, "=VLOOKUP(A2,X:Y,2)"], [2, "#N/A"], ["#N/A"], ["=A2+1"]):
        workbook.active.append(row)
    file = io.BytesIO()
    workbook.save(file)
    sheet = read_sheet(File.in_memory("s.xlsx", file.getvalue()), Questions())
    assert [row.facts for row in sheet.rows] == [
        {UNREAD["pgt"]: "=VLOOKUP(A2,X:Y,2)"},
        {UNREAD["pgt"]: "#N/A"},
    ]
    assert len(sheet.unplaced_rows) == 2


@pytest.mark.parametrize(
    "sheet",
    [
        "embryo,pgt\n1,odd\n1,other",
        "embryo,pronuclei\n1,2\n1,3",
        "embryo,fate\n1,transferred\n1,discarded",
        "embryo,PGT,PGT\n1,euploid,aneuploid",
    ],
)
def test_two_versions_of_what_may_bar_it_hold_it_back(workspace, sheet):
    store(workspace, ["1.jpg"], sheet, value="hold")
    assert "until" in reasons.reason(ranked(workspace)[0])


def test_a_picture_with_no_row_beside_a_row_with_no_picture_is_asked_about(workspace):
    files, sheet = ["IMG_1.jpg"], f"{IDS},pgt\nP,1,7,aneuploid"
    with pytest.raises(UnansweredError, match=r"IMG_1\.jpg.*embryo 7"):
        store(workspace, files, sheet)


def test_a_held_picture_is_released_by_its_row(workspace):
    answers = {"files": "hold"}
    batch = batch_of(["P1_C1_E1.jpg"], f"{IDS}\nP2,C1,7", Questions(answers))
    store_batch(workspace, batch, answers=answers)
    assert ranked(workspace, "P1")[0].embryo.facts == {NO_ROW: "P1_C1_E1.jpg"}
    assert ranked(workspace, "P1")[0].rank is None
    store(workspace, [], f"{IDS},pgt\nP1,C1,1,euploid")
    assert ranked(workspace, "P1")[0].rank == 1


def test_rows_for_stored_pictures_cast_no_doubt_on_another_patients_new_ones(workspace):
    store(workspace, ["P1_C1_E1.jpg"])
    store(workspace, ["P2_C1_E1.jpg"], f"{IDS},pgt\nP1,C1,1,euploid")
    assert ranked(workspace, "P2")[0].rank == 1


def test_a_row_that_was_left_out_casts_doubt_too(workspace):
    with pytest.raises(UnansweredError, match="row 3"):
        store(workspace, ["1.jpg", "2.jpg"], "embryo,pgt\n1,euploid\n#REF!,aneuploid")


def test_an_older_sheet_does_not_release_a_held_embryo(workspace):
    monday = f"{IDS},fate\nP,1,1,frozen"
    store(workspace, ["1.jpg"], monday)
    store(workspace, [], f"{IDS},fate\nP,1,1,hylätty", value="hold")
    assert len(store(workspace, [], monday).kept_back) == 1
    assert ranked(workspace)[0].rank is None
    store(workspace, [], monday, record="sheet")
    assert ranked(workspace)[0].rank == 1


def test_a_pgt_m_result_does_not_settle_an_unread_pgt_a_one(workspace):
    store(workspace, ["1.jpg"], f"{IDS},pgt\nP,1,1,odd", value="hold")
    store(workspace, [], f"{IDS},pgt_m\nP,1,1,unaffected")
    assert ranked(workspace)[0].rank is None


@pytest.mark.parametrize(
    ("column", "settle"),
    [
        ("pronuclei", lambda w, r: editing.edit_facts(w, OWNER, r.embryo, {"pronuclei": "2"})),
        ("pgt", lambda w, r: editing.dismiss_unread(w, OWNER, r.embryo, UNREAD["pgt"])),
        ("fate", lambda w, r: decide(w, [r], [r], Fate.FROZEN)),
    ],
)
def test_a_person_releases_a_held_embryo_for_good(workspace, column, settle):
    sheet = f"{IDS},{column}\nP,1,1,odd"
    store(workspace, ["1.jpg"], sheet, value="hold")
    settle(workspace, ranked(workspace)[0])
    store(workspace, [], sheet, value="hold")
    assert ranked(workspace)[0].rank == 1


def test_a_hold_and_every_unread_text_survive_an_export(workspace, tmp_path):
    store(workspace, [], f"{IDS},age,gardner,fate,live_birth\nP,1,1,350,9Z,odd,no", value="hold")
    facts = stored(workspace)["P|1|1"].facts
    assert sorted(facts.values()) == ["350", "9Z", "no", "odd"]
    elsewhere = Workspace(tmp_path / "elsewhere")
    store(elsewhere, [], export_as_csv(workspace))
    assert stored(elsewhere)["P|1|1"].facts == facts


def test_a_readable_value_takes_the_place_of_the_kept_text(workspace):
    store(workspace, [], f"{IDS},age,gardner\nP,1,1,350,9Z")
    store(workspace, [], f"{IDS},age,gardner\nP,1,1,35,4")
    assert stored(workspace)["P|1|1"].facts == {"age": 35, "expansion": "4"}


def test_kinds_of_mosaic_and_a_pending_result_are_kept_apart(workspace):
    results = ["high mosaic", "low mosaic", "pending"]
    sheet = f"{IDS},pgt\n" + "\n".join(f"P,1,{n},{each}" for n, each in enumerate(results, 1))
    store(workspace, ["1.jpg", "2.jpg", "3.jpg"], sheet)
    assert [result.embryo.key.embryo_id for result in ranked(workspace)] == ["3", "2", "1"]
    assert "pending" in reasons.reason(ranked(workspace)[0])
    store(workspace, [], f"{IDS},pgt\nP,1,1,low mosaic\nP,1,2,pending\nP,1,3,euploid")
    assert exported(workspace, "pgt", "pgt_detail") == [
        ("mosaic", "high"),
        ("mosaic", "low"),
        ("euploid", None),
    ]


def test_a_lab_that_set_mosaics_apart_has_set_every_kind_apart(workspace):
    tiers = {
        "euploid": 1,
        "untested": 2,
        "no_result": 2,
        "mosaic": 0,
        "aneuploid": 0,
        "affected": 0,
    }
    preferences.put(workspace, preferences.Preference.TIERS, tiers)
    assert policies.policy_of(workspace).tiers[Genetics.LOW_MOSAIC] == 0


@pytest.mark.parametrize("count", ["0PN", "1PN", "2.1PN"])
def test_unusual_pronuclei_are_flagged_each_as_what_it_is(workspace, count):
    store(workspace, ["1.jpg"], f"{IDS},PN - Value\nP,1,1,{count}")
    assert f"({count})" in reasons.reason(ranked(workspace)[0])


@pytest.mark.parametrize(
    "sheet",
    [
        "embryo,gardner\n1,4AA aneuploid",
        "embryo,quality\n1,discarded",
        "embryo,transfer_date\n1,30th Jan",
        "embryo,pgt\n1,47,XY,+21",
        "embryo,notes,pgt,species\n1,nice, ok,aneuploid,human",
    ],
)
def test_what_may_bar_it_holds_it_back_wherever_it_was_written(workspace, sheet):
    store(workspace, ["1.jpg"], sheet)
    assert "until" in reasons.reason(ranked(workspace)[0])


def test_a_result_with_no_embryo_is_given_only_to_a_cycles_only_one(workspace):
    store(workspace, [], f"{IDS}\nP,1,1\nP,1,2\nQ,1,1")
    store(workspace, [], "patient,cycle,pgt,icm\nP,1,euploid,A\nQ,1,euploid,A")
    assert exported(workspace, "pgt", "icm") == [(None, None), (None, None), ("euploid", "A")]


def test_if_it_bars_one_of_several_all_are_held_whether_or_not_they_are_stored(workspace):
    sheet = f"{IDS},pgt\nP,1,1,\nP,1,2,no result\nP,1,,aneuploid"
    store(workspace, [], sheet)
    batch = batch_of([], sheet)
    cycle_results.give_within(batch)
    embryos = [*stored(workspace).values(), *batch.embryos]
    assert [bool(unread.holds(embryo.facts)) for embryo in embryos] == [True] * 4


def test_not_tested_does_not_release_a_held_result(workspace):
    store(workspace, ["1.jpg"], f"{IDS},pgt\nP,1,1,odd", value="hold")
    store(workspace, [], f"{IDS},pgt\nP,1,1,not tested")
    assert ranked(workspace)[0].rank is None


def test_a_word_that_turns_out_to_mean_nothing_releases_its_embryo(workspace):
    sheet = f"{IDS},fate\nP,1,1,odd"
    store(workspace, ["1.jpg"], sheet, value="hold")
    store(workspace, [], sheet, **{batch_of([], sheet).questions.unanswered[0].id: "blank"})
    assert ranked(workspace)[0].rank == 1


@pytest.mark.parametrize("ids", ["patient,embryo\nP9", "patient,cycle,embryo\nP9,C1"])
def test_a_held_picture_joins_the_row_that_was_stored_beside_it(workspace, ids):
    header, whose = ids.split("\n")
    answers = {"files": "hold"}
    batch = batch_of(["IMG_0412.jpg"], f"{header},pgt\n{whose},1,euploid", Questions(answers))
    store_batch(workspace, batch, answers=answers)
    store(workspace, [], f"{header},image\n{whose},1,IMG_0412.jpg")
    (embryo,) = stored(workspace).values()
    assert (embryo.key.patient_id, embryo.facts, embryo.file_names) == (
        "P9",
        {"pgt": "euploid"},
        ["IMG_0412.jpg"],
    )


def with_second_worksheet(rows, state="visible", **answers):
    workbook, file = openpyxl.Workbook(), io.BytesIO()
    for row in (["patient", "embryo", "image"], ["P", 2, "a.jpg"]):
        workbook.active.append(row)
    second = workbook.create_sheet("PGT")
    second.sheet_state = state
    for row in rows:
        second.append(row)
    workbook.save(file)
    questions = Questions(answers)
    delivery = batches.sort_files([File.in_memory("a.jpg", b"")])
    sheet = read_sheet(File.in_memory("s.xlsx", file.getvalue()), questions)
    batch = batches.make_batch(delivery, [sheet], questions).settled()
    unmatched.ask_within(batch)
    return batch


@pytest.mark.parametrize(
    ("rows", "state", "topic", "choice"),
    [
        ([["Sample", "PGT"], [2, "aneuploid"]], "visible", "worksheet", "skip"),
        ([["patient", "embryo", "PGT"], ["P", 2, "aneuploid"]], "hidden", "worksheet", "skip"),
        ([["embryo", "Result"], [2, "aneuploid"]], "hidden", "worksheet", "skip"),
        ([["embryo", "PGT"], ["#N/A", "aneuploid"]], "visible", "files", "other"),
        ([["embryo", "PGT"], ["AB-2", "aneuploid"]], "visible", "files", "other"),
    ],
)
def test_results_in_another_worksheet_are_not_passed_over_unasked(rows, state, topic, choice):
    with pytest.raises(UnansweredError, match=f"--answer {topic}-"):
        with_second_worksheet(rows, state)
    assert with_second_worksheet(rows, state, **{topic: choice}).embryos[0].facts == {}


def test_a_foreign_sheet_is_known_by_more_than_its_ids():
    batch = batch_of([], "Patient;Embryo;Qualität;Befund\nP;2;4AA;auffällig")
    assert [question.subject for question in batch.questions.unanswered] == ["Befund"]


def test_beside_the_real_columns_only_what_bars_is_asked_about():
    header = "embryo,pgt,pn,fate,Sperm,Attempt,PGT consent,PN symmetry"
    rows = [f"{n},euploid,2,frozen,Frozen,{2 + n // 3},yes,even" for n in (1, 2, 3)]
    assert not batch_of([], "\n".join([header, *rows])).questions.asked


def test_a_discarded_embryo_is_not_held_for_its_grade():
    (embryo,) = batch_of([], "embryo,gardner,fate\n1,arrested,discarded").embryos
    assert embryo.facts == {UNREAD["gardner"]: "arrested", "fate": "discarded"}


@pytest.mark.parametrize(
    ("column", "first", "then"),
    [("gardner", "arrested?", "4BB"), ("transfer_date", "30th", "2020-01-30")],
)
def test_a_hold_goes_with_the_cell_that_it_came_from(workspace, column, first, then):
    assert "held back" in store(workspace, [], f"{IDS},{column}\nP,1,1,{first}").problems[0]
    store(workspace, [], f"{IDS},{column}\nP,1,1,{then}")
    assert not unread.holds(stored(workspace)["P|1|1"].facts)


@pytest.mark.parametrize(
    "sheet",
    ["embryo,transfer_date\n1,not yet", "embryo,gardner,fate\n1,4AA (degenerate cells),frozen"],
)
def test_a_harmless_remark_holds_nothing(sheet):
    assert not unread.holds(batch_of([], sheet).embryos[0].facts)


def test_last_months_worksheet_casts_no_doubt_on_this_months_pictures():
    questions = Questions()
    months = {"jan.csv": f"{IDS},fate\nP0,C1,2,discarded", "feb.csv": f"{IDS},fate\nP1,C1,1,"}
    sheets = [read_sheet(File.in_memory(name, months[name].encode()), questions) for name in months]
    delivery = batches.sort_files([File.in_memory("P1_C1_E1.jpg", b"")])
    unmatched.ask_within(batches.make_batch(delivery, sheets, questions))
    assert not questions.asked


def test_an_old_row_does_not_take_a_later_picture_with_the_name_that_it_wanted(workspace):
    sheet = f"{IDS},image\nP,1,1,IMG_0002.jpg"
    store(workspace, [], sheet)
    let_days_pass(workspace, 200)
    store(workspace, ["IMG_0002.jpg"])
    store(workspace, [], sheet)
    assert not stored(workspace)["P|1|1"].has_files


def test_an_english_sheet_with_a_doctors_accent_is_not_foreign():
    sheet = "embryo,Doctor,Protocol,Zona (μm)\n1,Dr Müller,antagonist,14"
    assert not batch_of([], sheet).questions.asked
