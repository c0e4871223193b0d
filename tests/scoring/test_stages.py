"""A still is scored as the stage that it shows. The real frames here were not trained on."""

import pytest

import embryo_core
from embryo_core.models.backbones import Backbone
from embryo_core.records.roles import OWNER
from embryo_core.records.words import Moment, Slot
from embryo_core.reports import card_wording, caveats, reasons
from embryo_core.services import editing, registry
from tests.helpers import drawn, export_as_csv, ranked, record_of, store, train

IDS = "patient,cycle,embryo"


@pytest.fixture(scope="module")
def stills(data):
    folder = data / "nantes/embryo_dataset"
    runs = {
        "zygote": ("AA83-7", 46),
        "two": ("AA83-7", 136),
        "four": ("AAL839-6", 119),
        "eight": ("AAL839-6", 245),
        "morula": ("AAL839-6", 380),
    }
    found = {
        name: next((folder / embryo).glob(f"*RUN{run}.*")).read_bytes()
        for name, (embryo, run) in runs.items()
    }
    return found | {"blastocyst": (data / "stork_a/images/image 7.jpg").read_bytes()}


def only(workspace):
    (result,) = ranked(workspace)
    return result


def picture_slots(result):
    return [slot for slot in result.scores if slot.moment]


@pytest.mark.parametrize(
    ("name", "slot"),
    [("two", "two_cell"), ("eight", "four_cell"), ("morula", "morula"), ("blastocyst",) * 2],
)
def test_with_no_day_it_is_scored_as_what_it_shows_and_the_card_says_so(
    workspace, stills, name, slot
):
    store(workspace, {"a.jpg": stills[name]})
    before = record_of(workspace)
    result = only(workspace)
    assert (picture_slots(result), result.status) == ([slot], "ok")
    said = [chip.text for chip in card_wording.chips(result)]
    assert any(chip.startswith("Looks like") for chip in said) == (name != "blastocyst")
    assert "is scored as the stage that it looks like" in caveats.notes([result])[-1]
    assert record_of(workspace) == before


def test_a_zygote_gets_no_number(workspace, stills):
    store(workspace, {"a.jpg": stills["zygote"]})
    assert only(workspace).scores == {}
    assert "single cell" in reasons.reason(only(workspace))


def test_one_pass_serves_the_stage_the_check_and_the_head(workspace, stills, monkeypatch):
    passes, embed = [], Backbone.embed

    def counted(backbone, crops):
        passes.append(len(crops))
        return embed(backbone, crops)

    monkeypatch.setattr(Backbone, "embed", counted)
    store(workspace, {f"e1_F{plane}.jpg": stills["eight"] + bytes(plane) for plane in (0, 15, 30)})
    assert [analysis.picture.moment for analysis in only(workspace).analyses] == ["four_cell"] * 3
    assert passes == [1]


def test_a_person_changes_it_and_their_word_stands_with_a_flag(workspace, stills):
    store(workspace, {"a.jpg": stills["eight"]})
    result = only(workspace)
    editing.set_moment(workspace, OWNER, result.embryo, result.main.picture, Moment.BLASTOCYST, 5)
    result = only(workspace)
    assert (picture_slots(result), result.is_overdue) == ([Slot.BLASTOCYST], False)
    assert result.picture_score.value < 0.5
    assert "looks like a cleaving embryo, but was scored as a blastocyst" in reasons.reason(result)


def test_a_blastocyst_that_is_dated_day_2_is_flagged(workspace, stills):
    store(workspace, {"a_day2.jpg": stills["blastocyst"]})
    result = only(workspace)
    assert picture_slots(result) == [Slot.BLASTOCYST]
    assert "dated day 2" in reasons.reason(result)


@pytest.mark.parametrize("is_exported", [False, True])
def test_on_day_5_earlier_stages_rank_below_the_poorest_blastocyst(workspace, stills, is_exported):
    files = {"1.jpg": stills["zygote"], "2.jpg": stills["eight"], "3.jpg": stills["morula"]}
    store(workspace, files, f"{IDS},day,gardner\nP,1,1,5,\nP,1,2,5,\nP,1,3,5,\nP,1,4,7,1CC")
    if is_exported:
        store(workspace, files, export_as_csv(workspace))
    results = ranked(workspace)
    assert [(result.rank, result.embryo.key.embryo_id) for result in results] == list(
        enumerate("4321", 1)
    )
    assert "On day 5 it is still a morula" in reasons.reason(results[1])


def test_on_day_3_four_cells_rank_below_eight(workspace, stills):
    store(workspace, {"a_day3.jpg": stills["four"], "b_day3.jpg": stills["eight"]})
    first, _ = ranked(workspace)
    assert (first.embryo.key.embryo_id, first.too_close_to) == ("b", [])


def test_two_undated_pictures_of_one_embryo_each_get_their_stage(workspace, stills):
    for name in ("eight", "blastocyst"):
        store(workspace, {"P1_C1_E1.jpg": stills[name]})
    assert picture_slots(only(workspace)) == [Slot.FOUR_CELL, Slot.BLASTOCYST]


def test_a_labs_model_scores_only_the_stages_that_it_learned(workspace, stills):
    folders = {"good": 2, "poor": -2}
    past = {
        f"{folder}/P{n}{folder}_C1_E1.jpg": drawn(n + quality, quality)
        for folder, quality in folders.items()
        for n in range(10, 70, 10)
    }
    store(workspace, past, dataset="past")
    bundle = train(workspace, "past", target="quality")
    assert bundle.card.head().stages == [Moment.BLASTOCYST]
    registry.activate(workspace, OWNER, "m")
    today = {"NEW/C1/1_day5.jpg": stills["eight"], "NEW/C1/2_day5.jpg": stills["blastocyst"]}
    store(workspace, today, f"{IDS}\nNEW,C1,1\nNEW,C1,2")
    blastocyst, arrested = ranked(workspace, "NEW")
    assert blastocyst.score.model.card.name == "m"
    assert (arrested.rank, arrested.score, picture_slots(arrested)) == (2, None, [Slot.FOUR_CELL])


def test_a_picture_that_is_unlike_its_grade_is_flagged(workspace, stills):
    store(workspace, {"1.jpg": stills["eight"]}, f"{IDS},day,gardner\nP,1,1,5,4AA")
    assert "graded as a blastocyst, but its picture" in reasons.reason(only(workspace))


def test_a_time_lapse_that_arrests_is_overdue(workspace, stills):
    frames = {f"e1_{hours}.0h.jpg": stills["eight"] + bytes(hours) for hours in range(70, 122, 4)}
    store(workspace, frames)
    assert "On day 5 it is still a cleaving embryo" in reasons.reason(only(workspace))


def test_with_the_picture_starter_off_day_3_grades_still_rank(workspace, stills):
    registry.switch_off(workspace, OWNER, "human-morphology")
    store(workspace, {"1.jpg": stills["eight"]}, f"{IDS},day3_cells\nP,1,1,8\nP,1,2,6")
    assert [result.rank for result in ranked(workspace)] == [1, 2]


def test_with_the_estimate_off_a_graded_blastocyst_still_comes_first(workspace, stills):
    registry.switch_off(workspace, OWNER, "clinical-estimate")
    store(workspace, {"1.jpg": stills["eight"]}, f"{IDS},day,gardner\nP,1,1,5,\nP,1,2,5,4AA")
    assert [(each.rank, each.embryo.key.embryo_id) for each in ranked(workspace)] == [
        (1, "2"),
        (2, "1"),
    ]


def test_undated_blastocysts_after_day_3_leave_the_others_overdue(workspace, stills):
    store(workspace, {"P1_C1_E1_day3.jpg": stills["eight"], "P1_C1_E2_day3.jpg": stills["four"]})
    store(workspace, {"P1_C1_E2.jpg": stills["blastocyst"]})
    assert [result.is_overdue for result in ranked(workspace)] == [False, True]


def test_a_grade_in_a_name_moves_no_stage_or_score(tmp_path, stills):
    scores = []
    for name in ("1.jpg", "1_0_3AA.jpg"):
        (tmp_path / name).write_bytes(stills["morula"])
        scores.append(embryo_core.score(tmp_path / name).loc[0, ["moment", "score"]].tolist())
    assert scores[0] == scores[1]


def test_a_labs_model_does_not_score_an_arrested_recording(clinic_copy, stills):
    registry.activate(clinic_copy, OWNER, "five")
    files = {f"2_{hours}.0h.jpg": stills["eight"] + bytes(hours) for hours in range(70, 122, 4)}
    rows = "NEW,1,1,\nNEW,1,2,\nNEW,1,3,4AA"
    store(clinic_copy, files | {"1.jpg": stills["blastocyst"]}, f"{IDS},gardner\n{rows}")
    placed = [(each.embryo.key.embryo_id, bool(each.score)) for each in ranked(clinic_copy, "NEW")]
    assert placed == [("1", True), ("3", False), ("2", False)]


def test_a_later_sheet_can_state_the_moment_of_a_dated_picture(workspace, stills):
    files = {"1.jpg": stills["morula"]}
    store(workspace, files, f"{IDS},day\nP,1,1,5")
    assert picture_slots(only(workspace)) == [Slot.MORULA]
    store(workspace, files, f"{IDS},day,moment\nP,1,1,5,blastocyst")
    assert picture_slots(only(workspace)) == [Slot.BLASTOCYST]
