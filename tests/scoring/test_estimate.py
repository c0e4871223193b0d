"""The published estimate, which sets the order on a fresh install."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

import embryo_core
from embryo_core.records.embryo import Embryo, Key
from embryo_core.records.genetics import as_facts
from embryo_core.records.roles import OWNER
from embryo_core.records.words import Genetics
from embryo_core.reports import reasons, wording
from embryo_core.reports.tables import ranking_row
from embryo_core.services import ranking, registry
from tests.helpers import ranked, store, stored

IDS = "patient,cycle,embryo"
# Each from the best to the worst.
OF_ANY = {"age": [25, 30, 34, 36, 38, 40, 42, 44, 50]}
OF_BLASTOCYSTS = OF_ANY | {
    "day": [5, 6, 7],
    "expansion": ["4", "3", "2", "1"],
    "icm": ["A", "A-", "B", "B-", "B/C", "C", "D"],
    "te": ["A", "B+", "B", "C", "D"],
}
OF_DAY_3 = OF_ANY | {
    "day3_cells": [8, 10, 7, 6, 5, 4, 2],
    "day3_grade": ["A", "B", "C", "D"],
    "day3_fragments": [0, 10, 20, 30, 60],
}
RESULTS = ["euploid", "segmental_mosaic", "low_mosaic", "mosaic", "high_mosaic", "aneuploid"]


@pytest.fixture(scope="module")
def poor_and_good(data):
    """Two blastocysts, by STORK-A's own grades."""
    return [(data / f"stork_a/images/image {number}.jpg").read_bytes() for number in (15, 11)]


def rank(*facts):
    embryos = [Embryo(Key("P", "1", str(n)), facts=each) for n, each in enumerate(facts, 1)]
    return ranking.rank(None, OWNER, registry.active_models(None), embryos)


def estimate(facts):
    return rank(facts)[0].score.value


def order(results):
    return [result.embryo.key.embryo_id for result in results if result.rank]


@pytest.mark.parametrize("scales", [OF_BLASTOCYSTS, OF_DAY_3])
@given(data=st.data())
def test_nothing_worse_raises_it(scales, data):
    facts = {name: data.draw(st.sampled_from(scale)) for name, scale in scales.items()}
    facts |= as_facts(Genetics(data.draw(st.sampled_from(["untested", *RESULTS]))))
    name = data.draw(st.sampled_from(list(scales)))
    values = [estimate(facts | {name: value}) for value in scales[name]]
    assert values == sorted(values, reverse=True)


@pytest.mark.parametrize("age", [25, 34, 43])
def test_it_follows_the_pgt_result(age):
    values = [estimate({"age": age, "icm": "B"} | as_facts(Genetics(each))) for each in RESULTS]
    assert values == sorted(values, reverse=True)
    assert values[0] > estimate({"age": age, "icm": "B"})


@pytest.mark.parametrize(
    ("facts", "published"),
    [
        ({"age": 34, "day": 5, "icm": "A", "te": "A"}, 0.43),
        ({"age": 34, "day": 5, "icm": "B", "te": "B"}, 0.30),
        ({"age": 34, "day": 5, "icm": "C", "te": "C"}, 0.133),
        ({"age": 34, "day3_cells": 4}, 0.01),
        ({"age": 44, "icm": "B", "te": "B"}, 0.04),
        ({"age": 34, "pgt": "euploid", "icm": "B", "te": "A"}, 0.523),
    ],
)
def test_it_gives_about_the_published_rates(facts, published):
    (result,) = rank(facts)
    assert result.score.value == pytest.approx(published, abs=0.025)
    assert result.score.spread.low < published < result.score.spread.high


def test_it_is_no_chance_of_birth():
    row = ranking_row(rank({"age": 34, "icm": "A", "te": "A"})[0])
    assert (row["score_name"], row["chance_of_live_birth"]) == ("Published estimate", None)
    assert row["score"] == row["score_fusion"]


def test_a_sheet_alone_is_ranked(tmp_path):
    rows = ["1,3BC,5", "2,4AA,6", "3,4AA,5", "4,,5"]
    (tmp_path / "s.csv").write_text("\n".join(["embryo,gardner,day", *rows]))
    table = embryo_core.score([], tmp_path / "s.csv")
    assert list(table["embryo_id"]) == ["3", "2", "1", "4"]
    assert list(table["status"]) == ["ok", "ok", "ok", "refused"]


@pytest.mark.parametrize("cell", ["30", "30%", "25-35%", "0.3", ">30 %"])
def test_day_3_is_ranked_by_cells_and_fragments(workspace, cell):
    rows = ["P,1,1,4,5", f"P,1,2,8,{cell}", "P,1,3,8,<10%"]
    store(workspace, [], "\n".join([f"{IDS},D3 cells,Fragmentation", *rows]))
    results = ranked(workspace)
    assert order(results) == ["3", "2", "1"]
    assert results[1].embryo.facts["day3_fragments"] == 30


@pytest.mark.parametrize("age", [30, 44])
def test_a_grade_apart_is_clear_at_any_age_and_equal_grades_are_too_close(age):
    results = rank(*({"age": age, "icm": grade, "te": grade} for grade in "ABB"))
    assert [len(result.too_close_to) for result in results] == [0, 1, 1]


def test_a_picture_stands_in_for_a_missing_grade_and_otherwise_only_breaks_ties(
    workspace, poor_and_good
):
    files = dict(zip(("1.jpg", "2.jpg"), poor_and_good, strict=True))
    store(workspace, files, f"{IDS}\nP,1,1\nP,1,2")
    assert order(ranked(workspace)) == ["2", "1"]
    store(workspace, [], f"{IDS},gardner\nP,1,1,4BB\nP,1,2,4BB")
    assert order(ranked(workspace)) == ["2", "1"]
    assert ranked(workspace)[0].too_close_to
    store(workspace, [], f"{IDS},gardner\nP,1,2,4B-B")
    assert order(ranked(workspace)) == ["1", "2"]


def test_where_picture_and_embryologist_disagree_it_is_said(workspace, poor_and_good):
    files = dict(zip(("1.jpg", "2.jpg"), poor_and_good, strict=True))
    store(workspace, files, f"{IDS},gardner\nP,1,1,4AA\nP,1,2,4CC")
    results = ranked(workspace)
    assert [wording.disagreement(result, results) for result in results] == [
        "The embryologist graded it above Embryo 2, whose picture scores higher.",
        "",
    ]


@pytest.mark.parametrize("names", [("good/1.jpg", "poor/2.jpg"), ("1_0_3AA.jpg", "2_0_1CC.jpg")])
def test_a_label_in_a_pictures_path_is_not_read_as_its_grade(workspace, poor_and_good, names):
    store(workspace, dict(zip(names, poor_and_good, strict=True)))
    assert order(ranked(workspace)) == ["2", "1"]


def test_a_graded_embryo_with_a_broken_picture_is_ranked_and_flagged(tmp_path):
    (tmp_path / "1.jpg").write_bytes(b"no picture")
    (tmp_path / "s.csv").write_text("embryo,gardner\n1,4AA")
    (row,) = embryo_core.score(tmp_path / "1.jpg", tmp_path / "s.csv").to_dict("records")
    assert (row["rank"], row["status"], "was not used" in row["reason"]) == (1, "flagged", True)


@pytest.mark.parametrize("model", ["clinical-estimate", "five"])
def test_a_euploid_embryo_comes_first_with_no_picture_or_grade(clinic_copy, model):
    registry.activate(clinic_copy, OWNER, model)
    store(clinic_copy, ["1.jpg"], f"{IDS}\nNEW,C1,1")
    store(clinic_copy, [], f"{IDS},pgt\nNEW,C1,2,euploid", embryo="add")
    euploid, untested = results = ranked(clinic_copy, "NEW")
    assert (euploid.rank, euploid.score, untested.score.model.card.name) == (1, None, model)
    assert wording.verdict(results) == "Embryo 2 ranks first, by its PGT result."
    assert (ranking_row(euploid)["status"], "no picture" in reasons.reason(euploid)) == (
        "flagged",
        True,
    )


@pytest.mark.parametrize("day", [{}, {"day": 3}, {"day": 6}, {"fate": "frozen"}])
@pytest.mark.parametrize("siblings_day", [{}, {"day": 3}, {"day": 6}])
def test_one_that_is_known_only_from_day_3_follows_its_siblings_blastocysts(day, siblings_day):
    results = rank(
        {"day3_cells": 8, "day3_grade": "A"} | day, {"icm": "B", "te": "B"} | siblings_day
    )
    assert order(results) == ["2", "1"]
    assert results[0].score.value > results[1].score.value
    assert "known only as a cleaving embryo" in reasons.reason(results[1])


def test_one_that_was_frozen_on_day_3_is_not_overdue():
    frozen = {"day3_cells": 8, "day3_grade": "A", "day": 3, "fate": "frozen"}
    results = rank(frozen, {"day": 7, "icm": "C", "te": "C"})
    assert (order(results), reasons.reason(results[0])) == (["1", "2"], "")


def test_across_cycles_the_reason_names_the_age():
    embryos = [
        Embryo(Key("P", cycle, "1"), facts={"icm": "B", "te": "B"} | age)
        for cycle, age in (("1", {"age": 41}), ("2", {}))
    ]
    results = ranking.rank(None, OWNER, registry.active_models(None), embryos, across_cycles=True)
    assert [wording.why_placed(result) for result in results] == [
        "Placed by its grade and age (not given).",
        "Placed by its grade and age (41).",
    ]


@pytest.mark.parametrize(("header", "read"), [("Fragmentation", None), ("Fragmentation (%)", 4)])
def test_what_may_be_grades_of_fragmentation_is_not_read_as_per_cent(workspace, header, read):
    store(workspace, [], f"{IDS},{header}\nP,1,1,4\nP,1,2,1")
    assert stored(workspace)["P|1|1"].facts.get("day3_fragments") == read


@pytest.mark.parametrize("row", ["Total,,3,16", ",,Average:,8", "-,-,-,(n)"])
def test_a_row_of_totals_or_units_is_no_embryo(workspace, row):
    store(workspace, [], f"{IDS},day3_cells\nP,1,1,8\nP,1,2,8\n{row}")
    assert list(stored(workspace)) == ["P|1|1", "P|1|2"]
