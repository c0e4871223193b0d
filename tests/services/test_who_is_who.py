"""Which stored embryo, cohort and patient an upload is about."""

import re

import pytest

import embryo_core
from embryo_core.records.questions import UnansweredError
from embryo_core.records.roles import OWNER
from embryo_core.services import cohorts, correcting
from tests.helpers import (
    drawn,
    embryo,
    export_as_csv,
    exported,
    let_days_pass,
    ranked,
    record_of,
    store,
    stored,
)

THREE = ["P01_C2_E1.jpg", "P01_C2_E2.jpg", "P01_C2_E3.jpg"]
NO_CYCLE = ["P01/1.jpg", "P01/2.jpg", "P01/3.jpg"]


def sizes(workspace):
    return {cohort.key[:2]: cohort.size for cohort in cohorts.search(workspace, OWNER)}


def asked(workspace, files, sheet=None):
    """The one question that stops the import, which must then have stored nothing."""
    before = record_of(workspace)
    with pytest.raises(UnansweredError) as stop:
        store(workspace, files, sheet)
    assert record_of(workspace) == before
    (question,) = stop.value.questions
    return question


@pytest.mark.parametrize(
    ("header", "ids"),
    [
        ("patient,cycle,embryo", "P01,C2,E{}"),
        ("patient,cycle,embryo", "p01,2,{}"),
        ("patient,cycle,embryo", "P01,cycle 02,0{}"),
        ("patient,cycle,embryo", "P01,C2,P01_C2_E{}"),
        ("patient,cycle,embryo", "P01,C2,P01_C2_E{}.jpg"),
        ("patient,embryo", "P01,Embryo {}"),
        ("cycle,embryo", "C2,E{}"),
        ("embryo", "E{}"),
        ("embryo", "P01_C2_E{}"),
    ],
)
def test_the_second_days_picture_and_pgt_sheet_join_the_first_days_embryos(workspace, header, ids):
    store(workspace, THREE)
    results = ("aneuploid", "euploid", "aneuploid")
    lines = [f"{ids.format(number)},{pgt}" for number, pgt in enumerate(results, 1)]
    store(workspace, ["P01_C2_E2_day6.jpg"], "\n".join([f"{header},pgt", *lines]))
    assert exported(workspace, "pgt", "day") == list(zip(results, (None, 6, None), strict=True))
    assert [result.rank for result in ranked(workspace)] == [1, None, None]


def test_spellings_of_one_embryo_within_an_upload_are_one_embryo(workspace):
    files = ["P1/C1/E2_day3.jpg", "P1/C1/02_day5.jpg", "tuesday/P1_C1_E2_day6.jpg"]
    store(workspace, files, "patient,cycle,embryo,pgt,icm\nP1,1,2,euploid,\nP1,C1,P1_C1_E2,,A")
    (only,) = stored(workspace).values()
    assert (len(only.pictures), only.facts) == (3, {"icm": "A", "pgt": "euploid"})


def test_a_wells_number_finds_its_embryo(workspace):
    store(workspace, ["S1_WELL06_RUN5.jpg"])
    store(workspace, [], "patient,cycle,embryo,pgt\nP,S1,6,mosaic", cohort="same")
    assert exported(workspace, "patient_id", "pgt") == [("P", "mosaic")]


@pytest.mark.parametrize(("first", "second"), [("0042", "42"), ("Côté", "Cote"), ("P01", "P1")])
@pytest.mark.parametrize(("answer", "count"), [("same", 1), ("other", 2)])
def test_a_patient_id_that_is_nearly_a_stored_one_is_asked_about_once(
    workspace, first, second, answer, count
):
    store(workspace, [], f"patient,cycle,embryo\n{first},1,1")
    later = f"patient,cycle,embryo,pgt\n{second},1,1,euploid"
    assert first in asked(workspace, [], later).text
    store(workspace, [], later, patient=answer)
    store(workspace, [], later.replace("euploid", "mosaic"))
    assert exported(workspace, "pgt") == [(None,), ("mosaic",)][-count:]


def test_a_near_miss_within_one_upload_is_asked_about_too(workspace):
    sheet = "patient,cycle,embryo\n42,1,1\n0042,1,2"
    assert asked(workspace, [], sheet).topic == "patient"
    store(workspace, [], sheet, patient="same")
    assert sizes(workspace) == {("42", "1"): 2}


def test_another_date_of_birth_under_her_id_is_asked_about(workspace):
    sheet = "patient,embryo,Patient name,Date of birth\nP,1,{},{}"
    store(workspace, [], sheet.format("Zoë Côté", "14.05.75"))
    store(workspace, [], sheet.format("COTE Zoe", "1975-05-14"))
    assert "1975-05-14 and 1991-01-02" in asked(workspace, [], sheet.format("", "1991-01-02")).text
    assert exported(workspace, "patient_name", "date_of_birth") == [("Zoë Côté", "1975-05-14")]


def test_a_babys_date_of_birth_is_not_taken_for_the_patients(workspace):
    store(workspace, [], "patient,embryo,Birth date\nP,1,2024-05-14")
    assert stored(workspace)["P||1"].facts == {"Birth date": "2024-05-14"}


@pytest.mark.parametrize(
    ("answer", "results"),
    [
        ("add", [None, None, None, "aneuploid"]),
        ("skip", [None, None, None]),
        ("same-2", [None, "aneuploid", None]),
    ],
)
def test_a_row_with_no_picture_in_a_cohort_with_pictures_is_asked_about(workspace, answer, results):
    store(workspace, THREE)
    sheet = "patient,cycle,embryo,pgt\nP01,C2,B2,aneuploid"
    assert "no picture" in asked(workspace, [], sheet).text
    store(workspace, [], sheet, embryo=answer)
    assert [pgt for (pgt,) in exported(workspace, "pgt")] == results
    assert store(workspace, [], sheet).changes == []


def test_in_one_upload_it_is_asked_only_if_a_picture_has_no_row(workspace):
    sheet = "patient,cycle,embryo\nP01,C2,1\nP01,C2,2\nP01,C2,4"
    assert "P01_C2_E3" in asked(workspace, THREE, sheet).text
    assert store(workspace, THREE[:2], sheet).added == 3


@pytest.mark.parametrize("files", [[], ["P9/C1/2_day3.jpg"]])
def test_a_picture_with_no_patient_never_joins_a_patients_embryo(workspace, files):
    store(workspace, files, "patient,cycle,embryo\nP9,C1,2")
    store(workspace, ["2.jpg"])
    assert sizes(workspace) == {("P9", "C1"): 1, ("", ""): 1}
    assert asked(workspace, {"C1/2.jpg": drawn(7)}).topic == "cohort"


def test_nor_does_a_bare_row_or_a_patients_row_take_a_strangers_embryo_unasked(workspace):
    store(workspace, ["P9/C1/2.jpg"])
    assert asked(workspace, [], "embryo,pgt\n2,aneuploid").topic == "cohort"
    store(workspace, ["3.jpg"])
    sheet = "patient,cycle,embryo\nP7,1,3"
    assert asked(workspace, [], sheet).topic == "cohort"
    store(workspace, [], sheet, cohort="same")
    assert sizes(workspace) == {("P9", "C1"): 1, ("P7", "1"): 1}


def test_an_id_that_only_one_embryo_has_is_enough(workspace):
    store(workspace, [], "patient,cycle,embryo\nP9,1,EMB-2024-17")
    store(workspace, ["EMB-2024-17.jpg"], "embryo,pgt\nEMB-2024-17,euploid")
    assert exported(workspace, "image", "pgt") == [("EMB-2024-17.jpg", "euploid")]


def test_a_patient_with_no_cycle_has_one_open_cohort(workspace):
    store(workspace, NO_CYCLE, "patient,age\nP01,36")
    store(workspace, ["P01/4.jpg"])
    store(workspace, ["P01/2_day6.jpg", "stray.jpg"])
    stray = stored(workspace)["||stray"]
    correcting.move_embryo(workspace, OWNER, stray, stray.key._replace(patient_id="P01"))
    store(workspace, [], "patient,cycle,embryo,pgt\nP01,C7,E1,aneuploid\nP01,C7,E2,euploid")
    store(workspace, ["P01/5.jpg"])
    assert sizes(workspace) == {("P01", "C7"): 6}
    assert set(exported(workspace, "age")) == {(36,)}


def test_other_pictures_of_the_same_moment_may_be_another_cycles(workspace):
    store(workspace, NO_CYCLE)
    again = {"P01/1.jpg": drawn(11), "P01/2.jpg": drawn(12)}
    assert "same stage" in asked(workspace, again).text
    store(workspace, again, cohort="new")
    assert [cohort.size for cohort in cohorts.search(workspace, OWNER)] == [2, 3]
    assert "any of these" in asked(workspace, [], "patient,embryo,pgt\nP01,1,euploid").text


def test_months_later_her_pictures_are_a_new_cohort_and_her_results_are_asked_about(workspace):
    store(workspace, NO_CYCLE)
    let_days_pass(workspace, 90)
    assert asked(workspace, [], "patient,cycle,embryo,pgt\nP01,2,1,euploid").topic == "cohort"
    assert asked(workspace, ["P01/4.jpg"]).topic == "cohort"
    assert store(workspace, {"P01/1.jpg": drawn(11)}).added == 1


def test_a_sheet_can_part_her_embryos_into_cycles(workspace):
    store(workspace, ["P01/aaa.jpg", "P01/bbb.jpg"])
    store(workspace, [], "patient,cycle,image,age\nP01,1,aaa.jpg,30\nP01,2,bbb.jpg,33")
    assert exported(workspace, "cycle_id", "embryo_id", "age") == [
        ("1", "aaa", 30),
        ("2", "bbb", 33),
    ]


def test_an_export_tells_apart_uploads_with_no_ids(workspace):
    for seed, grade in ((1, "A"), (2, "C")):
        store(workspace, {"1.jpg": drawn(seed)}, f"embryo,icm\n1,{grade}")
    sheet = export_as_csv(workspace)
    before = record_of(workspace)
    store(workspace, [], sheet)
    assert record_of(workspace) == before
    store(workspace, [], sheet.replace(",C,", ",B,"))
    assert exported(workspace, "icm") == [("A",), ("B",)]


@pytest.mark.parametrize("name", ["Brun_{}", "BRUN-{}", "Mainframe {}", "Splice{}", "Årun{}"])
def test_a_name_that_only_holds_a_frames_word_is_no_time_lapse(workspace, name):
    assert store(workspace, [f"{name.format(number)}.jpg" for number in range(1, 10)]).added == 9


@pytest.mark.parametrize("name", ["Brun_run{}", "E1RUN{}", "embryoFrame_{}"])
def test_a_frames_word_still_makes_one(workspace, name):
    assert store(workspace, [f"{name.format(number)}.jpg" for number in range(1, 10)]).added == 1


@pytest.mark.parametrize("name", ["2.jpg", "2.mp4", "2.png"])
@pytest.mark.parametrize("content", [b"", b"not a picture", drawn(1)[:3000]])
def test_a_broken_file_is_no_embryo(workspace, name, content):
    imported = store(workspace, {"P1/C1/1.jpg": drawn(2), f"P1/C1/{name}": content})
    assert (list(stored(workspace)), len(record_of(workspace)[1])) == (["P1|C1|1"], 1)
    assert name in imported.problems[0]


def test_the_command_shows_the_option_that_answers(tmp_path):
    sheet = tmp_path / "s.csv"
    sheet.write_text("patient,cycle,embryo\n0042,1,1")
    embryo("import", sheet, "--dataset", "d")
    sheet.write_text("patient,cycle,embryo\n42,1,2")
    stop = embryo("import", sheet, "--dataset", "d", status=2).stderr
    assert embryo("import", sheet, "--dataset", "d", "--dry-run", status=2).stderr == stop
    with pytest.raises(embryo_core.UserError, match="the same as patient 0042"):
        embryo_core.import_batch(sheet, "d")
    embryo("import", sheet, "--dataset", "d", "--answer", re.search(r"\S+=same", stop)[0])
    assert embryo("export", "--dataset", "d").stdout.count("\n0042,1,") == 2


@pytest.mark.parametrize("column", ["embryo", "image"])
def test_a_sheet_of_whole_names_may_come_before_its_pictures(workspace, column):
    store(workspace, [], f"{column},pgt\nP01_C2_E1,aneuploid\nP01_C2_E2,euploid")
    store(workspace, THREE[:2])
    assert exported(workspace, "image", "pgt") == [(THREE[0], "aneuploid"), (THREE[1], "euploid")]


def test_a_row_waits_for_the_picture_that_it_names(workspace):
    store(workspace, [], "patient,cycle,embryo,image,pgt\nA,1,1,IMG_17.jpg,aneuploid")
    store(workspace, ["IMG_17.jpg"])
    assert exported(workspace, "patient_id", "image") == [("A", "IMG_17.jpg")]


def test_a_whole_name_says_which_of_her_cycles(workspace):
    store(workspace, ["P01_C1_E1.jpg", "P01_C2_E1.jpg"])
    store(workspace, [], "patient,embryo,pgt\nP01,P01_C2_E1,aneuploid")
    assert exported(workspace, "pgt") == [(None,), ("aneuploid",)]


@pytest.mark.parametrize(("first", "second"), [("2026-001", "2026/001"), ("C1", "IVF1")])
def test_a_cycle_id_that_may_be_respelt_is_asked_about(workspace, first, second):
    store(workspace, ["1.jpg"], f"patient,cycle,embryo\nP1,{first},1")
    sheet = f"patient,cycle,embryo,pgt\nP1,{second},1,aneuploid"
    assert asked(workspace, [], sheet).topic == "cohort"
    store(workspace, [], sheet, cohort="same")
    assert exported(workspace, "cycle_id", "pgt") == [(first, "aneuploid")]


def test_a_month_is_not_one_patients_cycle(workspace):
    store(workspace, [], "patient,cycle,embryo\nA,May,1")
    assert asked(workspace, ["May/1.jpg", "June/1.jpg"]).topic == "cohort"


def test_an_old_cycles_rows_do_not_take_over_this_weeks_cohort(workspace):
    store(workspace, NO_CYCLE)
    assert store(workspace, [], "patient,cycle,age\nP01,C1,30\nP01,C2,38").changes == []
    old = "patient,cycle,embryo,transfer_date,live_birth\nP01,C1,1,2021-03-04,yes"
    assert asked(workspace, [], old).topic == "cohort"


def test_a_returning_patients_rows_do_not_regrade_her_old_embryos(workspace):
    store(workspace, [], "patient,embryo,gardner\nP1,1,4AA\nP1,2,3BB")
    let_days_pass(workspace, 200)
    assert len(store(workspace, [], "patient,embryo,pgt\nP1,1,euploid").changes) == 1
    sheet = "patient,embryo,gardner\nP1,1,2CC\nP1,2,5AB"
    assert asked(workspace, [], sheet).topic == "cohort"
    assert store(workspace, [], sheet, cohort="new").added == 2


def test_two_rows_that_turn_out_to_be_one_embryos_must_agree(workspace):
    store(workspace, THREE[:1])
    imported = store(workspace, [], "patient,cycle,embryo,pgt\nP01,C2,1,aneuploid\nP01,,1,euploid")
    assert ("is both" in imported.problems[0], ranked(workspace)[0].rank) == (True, None)
