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
from embryo_core.models.inputs import in_columns
from embryo_core.models.sessions import open_session
from embryo_core.models.standalone import standalone
from embryo_core.records.embryo import Embryo, Key, Picture
from embryo_core.records.events import Event, Source
from embryo_core.records.factors import factor_values
from embryo_core.records.left_out import LeftOut
from embryo_core.records.roles import OWNER
from embryo_core.records.timings import timing_inputs
from embryo_core.records.words import Comparator, Slot
from embryo_core.reports.page_wording import effect_labels
from embryo_core.reports.tables import ranking_row
from embryo_core.scoring.explanations import contributions
from embryo_core.services import model_exchange, ranking, registry
from embryo_core.simulation import clinic, drawing
from embryo_core.storage.workspace import Workspace
from embryo_core.training.data.features import gather
from embryo_core.training.data.selection import select
from embryo_core.training.progress import TrainingProgress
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


@pytest.fixture
def lab(trained_lab, home):
    shutil.copytree(trained_lab.path, home)
    return Workspace(home)


def ranked(workspace, **facts_by_embryo):
    embryos = [timed("NEW", name, **facts) for name, facts in facts_by_embryo.items()]
    return ranking.rank(workspace, OWNER, registry.active_models(workspace), embryos)


def rows(workspace, **facts_by_embryo):
    return {row["embryo_id"]: row for row in map(ranking_row, ranked(workspace, **facts_by_embryo))}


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
    found = rows(trained_lab, a=USUAL | grade, b=shifted(2) | grade, untimed=grade)
    assert {(row["model"], bool(row["rank"])) for row in found.values()} == {
        ("clinical-estimate", True)
    }


def test_a_quick_embryo_that_stopped_follows_a_slow_blastocyst(trained_lab):
    found = rows(trained_lab, stopped=shifted(-4) | {"tB": 0}, slow=shifted(4))
    assert found["stopped"]["score"] > found["slow"]["score"]
    assert list(found) == ["slow", "stopped"]
    assert "shows it as a blastocyst" in found["stopped"]["reason"]
    assert found["stopped"]["chance_of_live_birth"] is None


@pytest.mark.parametrize(
    ("facts", "why"),
    [
        (shifted(40, since="t8"), "knows t8 from"),
        ({"t2": 26, "t3": 37, "t4": 38}, "timed up to tB"),
        (USUAL | {"reverse_cleavage": "yes"}, "with reverse cleavage"),
    ],
)
def test_a_chance_is_withheld_outside_what_was_seen(trained_lab, facts, why):
    row = rows(trained_lab, odd=facts)["odd"]
    assert row["score"] is not None and row["chance_of_live_birth"] is None
    assert why in row["chance_withheld"]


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
    facts = {"t2": 24, "t3": 36, "t5": 47}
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
