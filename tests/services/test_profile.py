"""What a lab has answered once is not asked again."""

import pytest

from embryo_core.common.errors import UserError
from embryo_core.intake import profile_files
from embryo_core.records.acts import Kind
from embryo_core.records.profile import Lesson, Profile, Topic
from embryo_core.records.questions import Questions, UnansweredError
from embryo_core.records.roles import OWNER, Role, User
from embryo_core.services import cohorts, erasure, history, importing, profiles
from embryo_core.storage.workspace import Workspace
from tests.helpers import batch_of, export_as_csv, exported, store, store_batch

IDS = "patient,cycle,embryo"
DESTINO = Lesson(Topic.COLUMN, "Destino", "fate")


def answered(workspace, sheet, choice):
    """Import the sheet, with this answer to its one question."""
    (question,) = batch_of(
        [], sheet, Questions(profile=profiles.profile_of(workspace))
    ).questions.unanswered
    store(workspace, [], sheet, **{question.id: choice})


@pytest.mark.parametrize(
    ("header", "cells", "choice", "column", "values"),
    [
        ("Ergebnis", ["euploid", "aneuploid"], "pgt", "pgt", ["euploid", "aneuploid"]),
        ("AMH", ["14.28", "7.14"], "amh_pmol_l", "amh_ng_ml", [2, 1]),
        ("fate", ["hylätty", "HYLÄTTY"], "discarded", "fate", ["discarded"] * 2),
        ("pgt", ["A", "a"], "low_mosaic", "pgt_detail", ["low"] * 2),
        ("pronuclei", ["NF", "NF"], "0PN", "pronuclei", [0, 0]),
        ("fate", ["viljelyssä", "viljelyssä"], "blank", "fate", [None, None]),
        ("Discarded", ["no", "yes"], "fate", "fate", [None, "discarded"]),
        ("day3_grade", ["4", "1"], "4-best", "day3_grade", ["A", "D"]),
        ("day3_grade", ["I", "grade 3"], "1-best", "day3_grade", ["A", "C"]),
        ("icm", ["1", "3"], "3-best", "icm", ["C", "A"]),
        (
            "transfer_date",
            ["010224", "130324"],
            "day-first",
            "transfer_date",
            ["2024-02-01", "2024-03-13"],
        ),
        (
            "transfer_date",
            ["240201", "240313"],
            "year-first",
            "transfer_date",
            ["2024-02-01", "2024-03-13"],
        ),
        (
            "transfer_date",
            ["01/02/2024", "03/04/2024"],
            "month-first",
            "transfer_date",
            ["2024-01-02", "2024-03-04"],
        ),
    ],
)
def test_tomorrows_sheet_asks_nothing(workspace, header, cells, choice, column, values):
    today, tomorrow = (f"{IDS},{header}\nP{day},1,1,{cell}" for day, cell in enumerate(cells))
    answered(workspace, today, choice)
    store(workspace, [], tomorrow)
    assert exported(workspace, column) == [(value,) for value in values]


def test_one_question_is_asked_for_a_word_in_many_rows():
    sheet = "embryo,fate\n" + "\n".join(
        f"{n},{'hylätty' if n % 2 else 'pakastettu'}" for n in range(50)
    )
    assert len(batch_of([], sheet).questions.unanswered) == 2


def test_a_word_that_stands_once_and_bars_nothing_stops_nothing():
    once, twice = (f"embryo,quality\n1,hyvä\n2,{other}" for other in ("poor", "hyvä"))
    assert "hyvä" in batch_of([], once).settled().problems[0]
    assert len(batch_of([], twice).questions.unanswered) == 1


@pytest.mark.parametrize(
    ("sheet", "answers"),
    [("embryo,pgt\n1,odd", {"value": "hold"}), ("embryo,Result\n1,aneuploid", {"column": "own"})],
)
def test_an_answer_that_only_puts_the_question_off_is_not_remembered(workspace, sheet, answers):
    store(workspace, [], sheet, **answers)
    with pytest.raises(UnansweredError):
        store(workspace, [], sheet)


def test_nothing_is_remembered_from_a_preview_or_a_refused_import(workspace):
    questions = Questions(told=Profile([DESTINO]))
    importing.preview(workspace, OWNER, batch_of([], "embryo,Destino\n1,frozen", questions), "d")
    with pytest.raises(UnansweredError):
        store_batch(workspace, batch_of([], "embryo,Destino\n1,odd", questions))
    assert not profiles.profile_of(workspace)


def test_a_wrong_answer_is_put_right_and_a_forgotten_one_is_asked_again(workspace):
    sheet = f"{IDS},day3_grade\nP,1,1,1"
    answered(workspace, sheet, "4-best")
    (lesson,) = profiles.profile_of(workspace)
    profiles.correct(workspace, OWNER, lesson, "1-best")
    store(workspace, [], sheet)
    assert exported(workspace, "day3_grade") == [("A",)]
    profiles.forget(workspace, OWNER, [lesson])
    with pytest.raises(UnansweredError):
        store(workspace, [], sheet)


def test_two_tabs_each_keep_what_they_taught(workspace):
    lessons = [DESTINO, Lesson(Topic.COLUMN, "Edad", "age")]
    sheets = ["embryo,Destino\n1,frozen", "embryo,Edad\n2,30"]
    drafts = [
        batch_of([], s, Questions(told=Profile([each])))
        for s, each in zip(sheets, lessons, strict=True)
    ]
    for draft in drafts:
        store_batch(workspace, draft)
    assert list(profiles.profile_of(workspace)) == lessons


def test_the_labs_own_word_gives_a_column_away_under_a_new_header(workspace):
    answered(workspace, f"{IDS},fate\nP,1,1,hylätty", "discarded")
    with pytest.raises(UnansweredError, match="Kohtalo"):
        store(workspace, [], f"{IDS},Kohtalo\nP,1,2,hylätty")


def test_in_a_sheet_whose_ids_had_to_be_taught_no_column_of_words_is_passed_over():
    told = Profile([Lesson(Topic.COLUMN, "Alkio", "embryo_id")])
    batch = batch_of([], "Alkio;Ikä;Kohtalo\n1;34;hylätty", Questions(told=told))
    assert [question.subject for question in batch.questions.unanswered] == ["Kohtalo"]


def test_an_export_asks_nothing_in_another_workspace(workspace, tmp_path):
    sheet = f"{IDS},Notes,Result,AMH\nP,1,1,discarded by mistake,aneuploid,2\n,,9,,,"
    told = Profile([Lesson(Topic.COLUMN, name, "own") for name in ("Notes", "Result", "AMH")])
    store_batch(workspace, batch_of([], sheet, Questions({"blanks": "none"}, told=told)))
    elsewhere = Workspace(tmp_path / "elsewhere")
    store(elsewhere, [], export_as_csv(workspace))
    assert export_as_csv(elsewhere) == export_as_csv(workspace)


def test_unless_a_column_that_bars_an_embryo_has_been_added_to_it(workspace):
    store(workspace, [], f"{IDS}\nP,1,1")
    header, row = export_as_csv(workspace).splitlines()
    with pytest.raises(UnansweredError, match="Befund"):
        store(workspace, [], f"{header},Befund\n{row},aneuploid")


def test_a_profile_comes_back_from_its_file():
    profile = profile_files.checked([DESTINO, Lesson(Topic.NAMES, "", "{patient#}_{embryo}")])
    assert list(profile_files.from_bytes(profile_files.to_bytes(profile))) == list(profile)


@pytest.mark.parametrize(
    "content",
    [
        b"[",
        b"[]",
        b'{"column": {"a": 1}}',
        b'{"x": {}}',
        b'{"column": {"a": "b"}}',
        b'{"names": {"": "{x}"}}',
    ],
)
def test_a_bad_profile_is_refused(content):
    with pytest.raises(UserError):
        profile_files.from_bytes(content)


def test_only_those_who_may_upload_may_teach(workspace):
    with pytest.raises(UserError, match="may not"):
        profiles.teach(workspace, User("c", Role.CLINICIAN), [DESTINO])


def test_a_recent_upload_names_its_patients_and_files_until_one_is_erased(workspace):
    store(workspace, ["P1_C1_E1.jpg"])
    store(workspace, [], f"{IDS},pgt\nP1,C1,1,euploid")
    uploads = history.recent(workspace, OWNER, Kind.IMPORT)
    assert [(each.patients, each.files) for each in uploads] == [
        (["P1"], ["sheet.csv"]),
        (["P1"], ["P1_C1_E1.jpg"]),
    ]
    erasure.erase(workspace, OWNER, cohorts.search(workspace, OWNER)[0].id)
    assert not any(
        each.patients or each.files for each in history.recent(workspace, OWNER, Kind.IMPORT)
    )


def test_what_is_said_of_one_header_is_not_said_of_one_like_it(workspace):
    told = Profile([Lesson(Topic.COLUMN, "PGT?", "own")])
    store_batch(
        workspace, batch_of([], f"{IDS},PGT?,PGT\nP,1,1,yes,aneuploid", Questions(told=told))
    )
    assert exported(workspace, "pgt") == [("aneuploid",)]


def test_a_labs_own_pgt_column_does_not_hide_the_one_in_an_export(workspace):
    store(workspace, [], f"{IDS},pgt\nP,1,1,aneuploid")
    profile = Profile([Lesson(Topic.COLUMN, "PGT", "ignored")])
    (embryo,) = batch_of([], export_as_csv(workspace), Questions(profile=profile)).embryos
    assert embryo.facts["pgt"] == "aneuploid"


def test_a_position_is_not_remembered_and_a_bare_word_only_for_its_column(workspace):
    told = Profile([Lesson(Topic.COLUMN, "column 3", "ignored"), Lesson(Topic.VALUE, "X", "blank")])
    store_batch(workspace, batch_of([], "embryo,fate,\n1,X,a", Questions(told=told)))
    assert list(profiles.profile_of(workspace)) == [(Topic.VALUE, "fate:X", "blank")]


def test_a_mistyped_meaning_is_refused_before_it_is_needed():
    with pytest.raises(UserError, match="euplod"):
        profile_files.checked([Lesson(Topic.VALUE, "PGT:zz", "euplod")])
