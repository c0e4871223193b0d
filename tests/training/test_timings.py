"""Timings as a model's inputs."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pytest

import embryo_core
from embryo_core.common.errors import UserError
from embryo_core.common.files import File
from embryo_core.imaging import crop
from embryo_core.imaging.locate import locate
from embryo_core.intake.media.pictures import decode
from embryo_core.models.active import ActiveModels
from embryo_core.models.inputs import in_columns
from embryo_core.models.sessions import open_session
from embryo_core.models.standalone import standalone
from embryo_core.records.embryo import Embryo, Key, Picture
from embryo_core.records.events import Event, Source
from embryo_core.records.factors import factor_values
from embryo_core.records.left_out import LeftOut
from embryo_core.records.roles import OWNER
from embryo_core.records.time_lapse import PAPER_OFFSETS
from embryo_core.records.timings import timing_inputs
from embryo_core.records.words import Comparator, Moment, Slot
from embryo_core.reports.page_wording import effect_labels, factor_score_facts
from embryo_core.reports.tables import ranking_row
from embryo_core.reports.unscored_wording import why_passed_over
from embryo_core.scoring.explanations import contributions
from embryo_core.scoring.policy import Policy
from embryo_core.scoring.ranking import rank_cohorts
from embryo_core.scoring.scorer import score_embryos
from embryo_core.services import model_exchange, ranking, registry
from embryo_core.simulation import clinic, drawing
from embryo_core.storage.workspace import Workspace
from embryo_core.training.data.features import gather
from embryo_core.training.data.selection import select
from embryo_core.training.progress import TrainingProgress
from embryo_core.training.scope import scope_of
from embryo_core.training.validation import cross_validate
from tests import helpers
from tests.helpers import drawn, store, store_embryos
from tests.timed import (
    USUAL,
    as_sheet,
    early_t5_is_better,
    shifted,
    some_timings,
    timed,
    timed_transfers,
    usual_cc2_is_best,
)
from tests.training.made_up import FAST

TIMINGS_ALONE = FAST.changed(recipe="timings")


@pytest.fixture(scope="module")
def trained_lab(tmp_path_factory):
    """From a sheet with no pictures, in which an early t5 is better. The model is active."""
    workspace = Workspace(tmp_path_factory.mktemp("timed"))
    store(workspace, {}, as_sheet(timed_transfers(250, early_t5_is_better)), "past")
    helpers.train(workspace, "past", recipe="timings", name="kinetics")
    registry.activate(workspace, OWNER, "kinetics")
    workspace.empty_log()
    return workspace


@pytest.fixture(scope="module")
def of_day_3(trained_lab):
    """That model with the scope of day-3 transfers, of which a third were timed only up to t4."""
    embryos = [
        without(replace(each, facts=each.facts | {"day": 3}), "tB") for each in timed_transfers(90)
    ]
    embryos[::3] = [without(each, "t5", "t8") for each in embryos[::3]]
    scope = scope_of(embryos, PAPER_OFFSETS[Moment.BLASTOCYST], list(until("t8")))
    bundle = registry.find(trained_lab, "kinetics")
    return replace(bundle, card=bundle.card.model_copy(update={"scope": scope}))


@pytest.fixture
def lab(trained_lab, home):
    shutil.copytree(trained_lab.path, home)
    return Workspace(home)


def ranked(workspace, **facts_by_embryo):
    embryos = [timed("NEW", name, **facts) for name, facts in facts_by_embryo.items()]
    return ranking.rank(workspace, OWNER, registry.active_models(workspace), embryos)


def rows(workspace, **facts_by_embryo):
    return {row["embryo_id"]: row for row in map(ranking_row, ranked(workspace, **facts_by_embryo))}


def until(last, timings=USUAL):
    return {name: hours for name, hours in timings.items() if USUAL[name] <= USUAL[last]}


def filmed_until(hours, name, **facts):
    """A person has watched its recording, and has not seen five cells."""
    recording = clinic.recording(name, drawing.Traits(0, drawing.TIMINGS, 0), [26, hours])
    recording.events = {"t5": Event(None, source=Source.CONFIRMED)}
    return replace(timed("NEW", name, **facts), time_lapse=recording)


def rows_by(bundle, *embryos):
    models = ActiveModels.of([bundle])
    results = rank_cohorts(score_embryos(embryos, models), models, Policy())
    return {row["embryo_id"]: row for row in map(ranking_row, results)}


def out_of_fold(embryos):
    cases = gather(select(embryos, TIMINGS_ALONE), TIMINGS_ALONE, None, TrainingProgress().progress)
    validated = cross_validate(cases, TIMINGS_ALONE, TrainingProgress(), keep_models=False)
    return validated[Slot.TIMINGS].out_of_fold.score_figures()


def without(embryo, *names):
    return replace(embryo, facts={name: f for name, f in embryo.facts.items() if name not in names})


def test_a_planted_effect_is_learned_and_holds_on_other_patients(lab):
    store_embryos(lab, timed_transfers(200, early_t5_is_better, seed=1), "later")
    assert embryo_core.evaluate("kinetics")["roc_auc"] > 0.72
    assert embryo_core.evaluate("kinetics", "later")["roc_auc"] > 0.72


def test_a_best_range_is_learned_too():
    assert out_of_fold(timed_transfers(300, usual_cc2_is_best)).roc_auc > 0.7


def test_nothing_is_found_in_noise():
    assert out_of_fold(timed_transfers(300)).may_be_chance


def test_a_timing_that_only_the_born_have_does_not_give_them_away(train):
    embryos = [
        each if each.facts["live_birth"] == "yes" else without(each, "t3", "t4", "tB")
        for each in timed_transfers(200)
    ]
    card = train(embryos, recipe="timings").card
    assert card.head().figures.may_be_chance
    assert card.timings_used == ["tPNf", "t2", "t5", "t8", "s3"]
    assert any("does not use t3, t4, tB, cc2" in caveat for caveat in card.caveats)


def test_embryos_that_nobody_annotated_are_left_out_even_beside_other_inputs():
    embryos = timed_transfers(40)
    embryos[:15] = [without(each, *USUAL) for each in embryos[:15]]
    selection = select(embryos, FAST.changed(recipe="clinical", timings=True))
    assert selection.excluded == {LeftOut.NO_TIMINGS: 15}


def test_an_active_model_orders_a_cohort_and_says_why(trained_lab):
    results = ranked(trained_lab, slow=shifted(5), fast=shifted(-4), usual=USUAL, none={"age": 30})
    assert [each.embryo.key.embryo_id for each in results] == ["fast", "usual", "slow", "none"]
    first, last = ranking_row(results[0]), ranking_row(results[-1])
    assert first["score"] == first["score_timings"] == first["chance_of_live_birth"]
    assert "timings score" in first["why"]
    assert (last["score"], last["status"]) == (None, "refused")
    effects = contributions(results[0], results[0].score)
    assert effects["t5"] > 0 > contributions(results[2], results[2].score)["t5"]
    assert effect_labels(results[0], results[0].score, effects)["t5"] == "t5: 46.5 h"


def test_it_does_not_cost_a_graded_embryo_its_place(trained_lab):
    grade = {"expansion": "4", "icm": "A", "te": "A", "day": 5}
    results = ranked(trained_lab, a=USUAL | grade, b=shifted(2) | grade, untimed=grade)
    assert {(row["model"], bool(row["rank"])) for row in map(ranking_row, results)} == {
        ("clinical-estimate", True)
    }
    assert "model of timings does not set the order" in why_passed_over(results)
    assert "untimed: It has none of the timings" in why_passed_over(results)


def test_a_quick_embryo_that_stopped_follows_a_slow_blastocyst_with_no_score(trained_lab):
    stopped = shifted(-4) | {"tB": 0, "day3_cells": 8}
    results = ranked(trained_lab, stopped=stopped, slow=shifted(4))
    slow, last = map(ranking_row, results)
    assert (slow["embryo_id"], slow["model"], why_passed_over(results)) == ("slow", "kinetics", "")
    assert (last["rank"], last["score"], last["score_timings"]) == (2, None, None)
    assert "tB (full blastocyst) was not seen, though a sibling" in last["reason"]


@pytest.mark.parametrize(
    ("embryo", "why"),
    [
        (timed("NEW", "x", tPNf=24, t2=0, t3=0), "behind: t2 (two cells) was not seen"),
        (filmed_until(66, "x", **until("t4")), "behind: t5 (five cells) was not seen by 66 h"),
        (filmed_until(45, "x", **until("t4")), "Whether it got there is not recorded"),
        (timed("NEW", "x", **until("t4")), "Whether it got there is not recorded"),
        (timed("NEW", "x", **until("t2")), "sure timings up to t4"),
    ],
)
def test_one_short_of_its_sibling_has_no_score_and_is_called_behind_only_if_known(
    of_day_3, embryo, why
):
    found = rows_by(of_day_3, embryo, timed("NEW", "slow", **until("t8", shifted(3, "t5"))))
    assert [(name, bool(row["score"])) for name, row in found.items()] == [
        ("slow", True),
        ("x", False),
    ]
    assert why in found["x"]["reason"]


def test_with_no_sibling_it_is_behind_once_the_event_is_due(of_day_3):
    assert rows_by(of_day_3, filmed_until(45, "x", **until("t4")))["x"]["score"]
    late = rows_by(of_day_3, filmed_until(80, "x", **until("t4")))["x"]
    assert late["score"] is None and "by 80 h, though it is due" in late["reason"]


@pytest.mark.parametrize("sign", [{"day": 6}, {"tB": 108}, {"expansion": "4", "icm": "A"}])
def test_a_model_of_day_3_scores_no_blastocyst(of_day_3, sign):
    row = rows_by(of_day_3, timed("NEW", "x", **until("t8"), **sign))["x"]
    assert row["score"] is None and "known to be blastocysts" in row["reason"]


def test_nor_does_it_put_first_the_one_that_did_not_become_one(of_day_3):
    found = rows_by(of_day_3, timed("NEW", "a", **until("t8")), timed("NEW", "b", **USUAL))
    assert [row["rank"] for row in found.values()] == [None, None]


@pytest.mark.parametrize(
    ("facts", "why"),
    [
        (shifted(40, since="t8"), "Its t8 is 96.5 h"),
        (shifted(-20), "Its t3 is 18.0 h"),
        (until("t4"), "up to tB"),
        (USUAL | {"reverse_cleavage": "yes"}, "with reverse cleavage"),
    ],
)
def test_timings_outside_what_was_seen_get_no_score(trained_lab, facts, why):
    row = rows(trained_lab, odd=facts)["odd"]
    assert (row["status"], row["score_timings"]) == ("refused", None)
    assert why in row["reason"]


def test_an_unseen_age_flags_the_score_and_withholds_only_the_chance(trained_lab):
    (result,) = ranked(trained_lab, a=USUAL | {"age": 46})
    row, facts = ranking_row(result), factor_score_facts(result, result.score)
    assert (row["status"], row["chance_of_live_birth"]) == ("flagged", None)
    assert "knows ages" in row["reason"]
    assert facts["Live-birth score"].startswith(f"{row['score']:.2f}")
    assert facts["Chance of live birth"].startswith("Withheld")


def test_a_recording_counts_like_a_sheet_and_a_doubt_like_a_blank():
    recording = clinic.recording("e", drawing.Traits(0, drawing.TIMINGS, 0), [26, 28, 38, 50])
    recording.events = {
        "t2": Event(1, source=Source.CONFIRMED),
        "t3": Event(2, confidence=0.9),
        "t4": Event(3, confidence=0.5),
    }
    filmed = timing_inputs(Embryo(Key(), time_lapse=recording))
    assert filmed == timing_inputs(timed("P", "1", t2=26, t3=28, t4=0))
    assert filmed == {"t2": 26, "t3": 28, "cc2": 2, "direct_cleavage": 1, "reverse_cleavage": 0}


def test_another_lab_gets_the_same_score_from_the_bundle_and_from_one_file(trained_lab, workspace):
    bundle = registry.find(trained_lab, "kinetics")
    packed = File.in_memory("m.zip", model_exchange.export_model(trained_lab, OWNER, bundle))
    model_exchange.import_model(workspace, OWNER, packed)
    registry.activate(workspace, OWNER, "kinetics")
    facts = {"t2": 24, "t3": 36, "t5": 47, "tB": 105}
    (ours,), (theirs,) = ranked(trained_lab, a=facts), ranked(workspace, a=facts)
    row = np.float32([in_columns(ours.timings, bundle.card.timing_columns)])
    (score,) = open_session(standalone(bundle.model())).run(["score"], {"timings": row})
    assert theirs.score.value == ours.score.value == pytest.approx(score.item())


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda card: card["timing_columns"].append("t2"), "the card's inputs"),
        (lambda card: card["timing_columns"].__setitem__(0, "t99"), "no timing here"),
        (lambda card: card["definitions"]["timings"].update(cc2=["t2", "t4"]), "cc2"),
        (lambda card: card.pop("timing_columns"), "does not name"),
    ],
)
def test_a_card_that_means_other_timings_is_refused(
    trained_lab, workspace, tmp_path, change, cause
):
    folder = shutil.copytree(registry.find(trained_lab, "kinetics").folder, tmp_path / "other")
    card = json.loads((folder / "card.json").read_text())
    change(card)
    (folder / "card.json").write_text(json.dumps(card))
    with pytest.raises(UserError, match=cause):
        model_exchange.import_model(workspace, OWNER, folder)


def test_timings_join_the_factors_and_are_judged_against_them(lab):
    report = embryo_core.train("clinical", "past", "both", timings=True, repeats=8, folds=2)
    assert report["roc_auc"] > report["comparisons"]["factors_alone"]["roc_auc"] + 0.15
    facts = {"slow": shifted(4), "stopped": until("t2"), "untimed": {}}
    embryos = [timed("NEW", name, age=33, **timings) for name, timings in facts.items()]
    found = rows_by(registry.find(lab, "both"), *embryos)
    assert [name for name, row in found.items() if row["score_clinical"]] == ["slow"]


def test_timings_join_a_picture_and_fit_in_one_file(train, good_and_poor):
    rng = np.random.default_rng(0)
    embryos = [replace(each, facts=each.facts | some_timings(rng)) for each in good_and_poor]
    options = {"target": "quality", "picture_branch": "backbone", "folds": 3}
    bundle = train(embryos, recipe="fusion", timings=True, **options)
    assert bundle.card.head().inputs == ["blastocyst.mobilenetv2", "factors", "timings"]
    assert Comparator.TIMINGS_ALONE in bundle.card.comparisons

    data = drawn(99)
    new = [
        Embryo(Key(name), [Picture(File.in_memory("a.jpg", data))], facts)
        for name, facts in {"timed": USUAL | {"age": 33}, "untimed": {"age": 33}}.items()
    ]
    models = registry.active_models(None).instead(bundle)
    with_timings, untimed = ranking.rank(None, OWNER, models, new)
    assert {"age", "t5"} <= contributions(with_timings, with_timings.score).keys()
    assert list(contributions(untimed, untimed.score)) == ["age"]

    grey = decode(data)
    feed = {
        "crop": crop.cut(grey, locate(grey)[0], 128, margin=1.3).astype("float32"),
        "factors": np.float32([factor_values(new[0].facts)]),
        "timings": np.float32([in_columns(with_timings.timings, bundle.card.timing_columns)]),
    }
    (score,) = open_session(standalone(bundle.model())).run(["score"], feed)
    assert score.item() == pytest.approx(with_timings.score.value, abs=0.01)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"recipe": "viability", "timings": True}, "takes no timings"),
        ({"recipe": "timings", "target": "t2"}, "cannot predict one of the timings"),
    ],
)
def test_what_makes_no_sense_is_refused(trained_lab, settings, cause):
    with pytest.raises(UserError, match=cause):
        helpers.train(trained_lab, "past", **settings)


def test_the_command_says_that_there_are_no_timings(workspace):
    store(workspace, {}, helpers.sheet_of_outcomes(30))
    arguments = ["train", "clinical", "--timings", "--dataset", "d", "--name", "m"]
    assert "No embryo has a timing" in helpers.embryo(*arguments, status=2).stderr
