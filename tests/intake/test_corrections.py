from dataclasses import replace

import pytest

from embryo_core.intake.corrections import (
    CorrectionRow,
    corrected,
    corrected_cohorts,
    lines_of,
    row_of,
)
from embryo_core.records.embryo import Key
from embryo_core.records.questions import Questions
from embryo_core.records.words import Moment
from tests.intake.reading import batch_named, files_by_key

NO_DEFAULT = Key()
FRAMES = [f"e2/frame{number}.jpg" for number in range(1, 9)]


def rows_of(batch, default=NO_DEFAULT):
    return [row_of(line, default) for line in lines_of(batch)]


def as_corrected(batch, rows, default=NO_DEFAULT, questions=None):
    new_ids = corrected_cohorts(lines_of(batch), rows, default, questions or Questions())
    return corrected(batch, rows, default, new_ids)


def results_by_key(batch):
    return {"|".join(each.key): (each.facts.get("pgt"), each.file_names) for each in batch.embryos}


def with_first_row(batch, questions=None, **changes):
    """The first that has a file."""
    rows = rows_of(batch)
    first = next(position for position, line in enumerate(lines_of(batch)) if line.file)
    rows[first] = replace(rows[first], **changes)
    return as_corrected(batch, rows, questions=questions)


def test_a_picture_and_a_time_lapse_have_a_row_each():
    assert rows_of(batch_named(["e1_day3.jpg", *FRAMES])) == [
        CorrectionRow(True, Key(embryo_id="e1"), Moment.FOUR_CELL, day=3),
        CorrectionRow(True, Key(embryo_id="e2"), None, day=None),
    ]


def test_the_default_cohort_is_only_for_embryos_with_no_patient():
    rows = rows_of(batch_named(["a.jpg", "P1/b.jpg"]), Key("P9", "C9"))
    assert [row.key for row in rows] == [Key("P9", "C9", "a"), Key("P1", "", "b")]


def test_an_untouched_table_keeps_embryos_that_have_no_file():
    batch = batch_named(["1.jpg"], "cycle,embryo\nA,1\nA,2")
    assert files_by_key(with_first_row(batch)) == {"|A|1": ["1.jpg"], "|A|2": []}


def test_an_unticked_file_is_left_out():
    batch = with_first_row(batch_named(["a.jpg", "b.jpg"]), keep=False)
    assert files_by_key(batch) == {"||b": ["b.jpg"]}


def test_a_corrected_id_takes_that_rows_facts():
    batch = batch_named(["x.jpg"], "cycle,embryo,pgt\nA,1,euploid")
    (embryo,) = with_first_row(batch, key=Key("", " a ", "1")).embryos
    assert embryo.facts == {"pgt": "euploid"}
    assert embryo.pictures[0].file.name == "x.jpg"


@pytest.mark.parametrize(
    ("key", "facts"),
    [
        (Key("P1", "A", "2"), {"age": 30}),
        (Key("P2", "B", "1"), {"age": 30, "icm": "B"}),
    ],
)
def test_a_cycles_facts_follow_a_corrected_id(key, facts):
    batch = batch_named(["1.jpg"], "patient,cycle,embryo,age,icm\nP1,A,1,30,B")
    assert with_first_row(batch, key=key).embryos[-1].facts == facts


@pytest.mark.parametrize(
    ("name", "moment", "day", "is_stated"),
    [
        ("a.jpg", Moment.PN, None, True),
        ("a.jpg", Moment.PN, 4, True),
        ("a.jpg", Moment.MORULA, 4, False),
        ("a.jpg", Moment.BLASTOCYST, None, False),
        ("a_day3.jpg", Moment.FOUR_CELL, 5, True),
        ("a_day5.jpg", Moment.BLASTOCYST, 4, True),
    ],
)
def test_a_moment_counts_as_stated_unless_it_follows_from_the_day(name, moment, day, is_stated):
    (embryo,) = with_first_row(batch_named([name]), moment=moment, day=day).embryos
    assert (embryo.pictures[0].moment, embryo.pictures[0].stated) == (moment, is_stated)


def test_a_time_lapse_stays_one_under_a_new_id():
    batch = batch_named(FRAMES)
    (embryo,) = with_first_row(batch, key=Key("P1", "", "7"), moment=Moment.PN).embryos
    assert (embryo.key, embryo.pictures) == (Key("P1", "", "7"), [])
    assert embryo.time_lapse is batch.embryos[0].time_lapse


def test_correcting_leaves_the_batch_as_it_was_understood():
    batch = batch_named(["a.jpg"])
    before = rows_of(batch)
    with_first_row(batch, key=Key("P1", "", "7"), moment=Moment.PN, day=1)
    assert rows_of(batch) == before


def test_a_file_needs_an_embryo_id():
    batch = with_first_row(batch_named(["a.jpg"]), key=Key("P1", "", " "))
    assert batch.ambiguities == ["a.jpg needs an embryo id."]


def test_a_correction_cannot_merge_two_embryos_unnoticed():
    batch = batch_named(["A/1.jpg", "B/1.jpg"])
    default = Key("p", "c")
    (ambiguity,) = as_corrected(batch, rows_of(batch, default), default).ambiguities
    assert "A/1.jpg and B/1.jpg" in ambiguity


def test_files_of_two_moments_can_be_given_to_one_embryo():
    batch = with_first_row(batch_named(["a_pn.jpg", "b.jpg"]), key=Key(embryo_id="b"))
    assert files_by_key(batch) == {"||b": ["a_pn.jpg", "b.jpg"]}


def test_a_file_given_to_another_of_the_batchs_patients_takes_her_age():
    batch = batch_named(["1.jpg", "2.jpg", "3.jpg"], "patient,embryo,age\nA,1,30\nA,2,30\nB,3,41")
    assert with_first_row(batch, key=Key("B", "", "1")).embryos[-1].facts == {"age": 41}


def test_a_corrected_patient_takes_her_other_rows_along():
    batch = batch_named(["1.jpg"], "patient,embryo,age\nA,1,\nA,2,\nA,,30")
    corrected_batch = with_first_row(batch, key=Key("B", "", "1"))
    assert files_by_key(corrected_batch) == {"B||1": ["1.jpg"], "B||2": []}
    assert corrected_batch.cycle_facts == [(Key("B"), {"age": 30})]


def test_a_row_whose_picture_is_another_rows_still_tells_of_its_embryo():
    batch = batch_named(["1.jpg"], "cycle,embryo,pgt\nA,1,aneuploid\nA,2,euploid")
    embryos = with_first_row(batch, key=Key("", "A", "2")).embryos
    assert [(each.facts["pgt"], each.file_names) for each in embryos] == [
        ("aneuploid", []),
        ("euploid", ["1.jpg"]),
    ]


def test_a_row_can_be_given_to_a_picture_but_not_to_another_row():
    batch = batch_named(["x.jpg", "1.jpg"], "embryo,pgt\n1,euploid\n2,aneuploid")

    def with_row_as(embryo_id):
        rows = [
            replace(r, key=Key("", "", embryo_id)) if r.key.embryo_id == "2" else r
            for r in rows_of(batch)
        ]
        return as_corrected(batch, rows)

    assert [
        each.facts["pgt"]
        for each in with_row_as("x").settled().embryos
        if "x.jpg" in each.file_names
    ] == ["aneuploid"]
    assert "Two rows" in with_row_as("1").ambiguities[0]


def test_a_file_that_two_rows_may_mean_is_in_the_table_to_be_given_to_one():
    batch = batch_named(["1.jpg"], "patient,embryo\nA,1\nB,1")
    assert batch.ambiguities
    corrected_batch = with_first_row(batch, key=Key("B", "", "1"))
    assert files_by_key(corrected_batch) == {"A||1": [], "B||1": ["1.jpg"]}


RESULT = "patient,cycle,embryo,pgt\nP1,C1,1,aneuploid"


def test_an_unticked_picture_leaves_its_row():
    batch = with_first_row(batch_named(["P1_C1_E1.jpg"], RESULT), keep=False)
    assert results_by_key(batch) == {"P1|C1|1": ("aneuploid", [])}


def test_a_file_that_is_given_to_a_sibling_leaves_its_rows_result_behind():
    batch = with_first_row(batch_named(["P1_C1_E1.jpg"], RESULT), key=Key("P1", "C1", "2"))
    assert results_by_key(batch) == {
        "P1|C1|1": ("aneuploid", []),
        "P1|C1|2": (None, ["P1_C1_E1.jpg"]),
    }


@pytest.mark.parametrize(("answer", "key"), [("yes", "P2|C1|1"), ("keep", "P1|C1|1")])
def test_if_name_and_row_agreed_on_the_patient_it_is_asked_whether_both_are_wrong(answer, key):
    batch, asked = batch_named(["P1_C1_E1.jpg"], RESULT), Questions()
    with_first_row(batch, asked, key=Key("P2", "C1", "1"))
    answered = with_first_row(
        batch, Questions({asked.unanswered[0].id: answer}), key=Key("P2", "C1", "1")
    )
    assert results_by_key(answered)[key][0] == "aneuploid"
