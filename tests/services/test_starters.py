"""Switching starters off, judging them, and recalibrating the estimate."""

import numpy as np
import onnx
import pytest

import embryo_core
from embryo_core.common.errors import UserError
from embryo_core.evaluation.auc import roc_auc
from embryo_core.models import backbones
from embryo_core.models.bundle import starters
from embryo_core.models.encoders import DEFAULT_ENCODER
from embryo_core.models.figures import ScoreFigures
from embryo_core.records.roles import OWNER
from embryo_core.records.words import Slot
from embryo_core.reports.tables import ranking_row
from embryo_core.services import evaluating, evaluations, registry
from embryo_core.storage.predictions import Trial
from embryo_core.training.data.selection import select
from models_store.sources import estimate, morphology, stage_data
from models_store.sources.starters import BOVINE, bovine_embryos
from tests.helpers import embryo, ranked, sheet_of_outcomes, store

IDS = "patient,cycle,embryo"


def test_the_cards_count_what_their_sources_leave_out(data):
    assert {bundle.name: bundle.card.left_out for bundle in starters()} == {
        "bovine-quality": select(bovine_embryos(data), BOVINE).excluded,
        "clinical-estimate": estimate.selected(data).excluded,
        "human-morphology": morphology.selected(data)[1],
        "human-stages": stage_data.left_out(data),
    }


def test_any_model_can_be_switched_off_and_on_again(workspace):
    store(workspace, ["1.jpg"], f"{IDS},gardner\nP,1,1,4AA\nP,1,2,4BB")

    def ranked_by():
        return [result.score and result.score.model.card.name for result in ranked(workspace)]

    embryo("models", "switch-off", "Clinical-Estimate")
    assert ranked_by() == ["human-morphology", None]
    registry.switch_off(workspace, OWNER, "human-morphology")
    assert ranked_by() == [None, None]
    registry.activate(workspace, OWNER, "clinical-estimate")
    assert ranked_by() == ["clinical-estimate"] * 2


def test_a_starter_that_is_switched_on_again_stays_under_the_labs_model(clinic_copy):
    registry.activate(clinic_copy, OWNER, "five")
    registry.switch_off(clinic_copy, OWNER, "human-morphology")
    registry.activate(clinic_copy, OWNER, "human-morphology")
    assert ranked(clinic_copy, "SIM-A")[0].score.model.card.name == "five"
    registry.switch_off(clinic_copy, OWNER, "five")
    assert ranked(clinic_copy, "SIM-A")[0].picture_score.model.card.name == "human-morphology"


def test_a_labs_own_model_sets_the_order_and_leaves_the_estimate_as_it_was(clinic_copy):
    """It has seen the lab's outcomes, on which the estimate is judged and recalibrated."""

    def estimates():
        results = ranked(clinic_copy, "SIM-A")
        return {result.embryo.id: result.scores[Slot.FUSION].value for result in results}

    before = estimates()
    registry.activate(clinic_copy, OWNER, "five")
    assert {result.ranked_by for result in ranked(clinic_copy, "SIM-A")} == {Slot.BLASTOCYST}
    assert estimates() == before


def test_a_labs_early_model_does_not_rank_graded_blastocysts(clinic_copy):
    registry.activate(clinic_copy, OWNER, "five")
    store(clinic_copy, ["1_pn.jpg", "2_pn.jpg"], f"{IDS}\nNEW,1,1\nNEW,1,2")
    assert ranked(clinic_copy, "NEW")[0].ranked_by is Slot.PN
    store(clinic_copy, [], f"{IDS},gardner\nNEW,1,1,3CC\nNEW,1,2,4AA")
    first, _ = ranked(clinic_copy, "NEW")
    assert (first.ranked_by, first.embryo.key.embryo_id) == (Slot.FUSION, "2")


@pytest.mark.parametrize("bundle", starters(), ids=lambda bundle: bundle.name)
def test_a_starters_own_predictions_give_the_figures_on_its_card(workspace, bundle):
    table = evaluations.prediction_table(workspace, OWNER, Trial(bundle.name))
    heads = [head for head in bundle.card.heads if isinstance(head.figures, ScoreFigures)]
    assert bool(heads) == bool(len(table))
    for head in heads:
        scored = table.dropna(subset=str(head.slot))
        auc = roc_auc(scored["label"].to_numpy(), scored[str(head.slot)].to_numpy())
        assert (len(scored), auc) == (head.figures.n, pytest.approx(head.figures.roc_auc, abs=2e-3))


def test_the_int8_weights_cannot_overflow_on_a_cpu_without_vnni():
    """There, two products of a byte and a weight are summed in 16 bits."""
    backbone = backbones.BACKBONES[DEFAULT_ENCODER]
    backbones.session(backbone)
    tensors = onnx.load(backbone.path).graph.initializer
    weights = [onnx.numpy_helper.to_array(each) for each in tensors]
    largest = max(np.abs(each.astype(int)).max() for each in weights if each.dtype == np.int8)
    assert 2 * 255 * largest < 2**15


def test_too_few_outcomes_are_refused(workspace):
    store(workspace, [], sheet_of_outcomes(60))
    with pytest.raises(UserError, match="about 100 known outcomes"):
        embryo_core.train("recalibrated", "d", "ours")


def test_recalibrating_gives_a_chance_and_keeps_the_order(workspace):
    store(workspace, [], sheet_of_outcomes(150), dataset="past")
    rows = ["1,5,3BB,", "2,5,4AA,", "3,6,4AA,", "4,5,4AA,aneuploid"]
    store(
        workspace, [], "\n".join([f"{IDS},day,gardner,pgt,age", *(f"NEW,1,{r},33" for r in rows)])
    )
    before = [ranking_row(result) for result in ranked(workspace, "NEW")]
    figures = embryo_core.train("recalibrated", "past", "ours")
    published = embryo_core.evaluate("clinical-estimate", "past")
    assert figures["mean_score"] == pytest.approx(figures["observed_rate"], abs=0.015)
    assert figures["brier"] < published["brier"]

    registry.activate(workspace, OWNER, "ours")
    after = [ranking_row(result) for result in ranked(workspace, "NEW")]
    assert [row["embryo_id"] for row in after] == [row["embryo_id"] for row in before]
    assert after[0]["chance_of_live_birth"] == after[0]["score"] < before[0]["score"] - 0.1
    withheld = {row["embryo_id"]: row["chance_withheld"] for row in after}
    assert ("day-6" in withheld["3"], "genetics" in withheld["4"]) == (True, True)


@pytest.mark.slow
def test_recalibrated_on_kromp_it_is_right_on_average(data):
    with pytest.warns(UserWarning):
        embryo_core.import_batch([], "kromp", data / "kromp/Clincial_annotations.csv")
    figures = embryo_core.train("recalibrated", "kromp", "ours")
    assert (figures["n"], figures["mean_score"]) == (754, pytest.approx(234 / 754, abs=0.01))
    assert figures["brier"] < figures["brier_of_base_rate"] + 0.001


def test_the_estimate_is_not_shown_the_column_that_it_is_judged_on(workspace):
    rows = [f"P{n},1,1,4BB,{('euploid', 'aneuploid')[n % 2]}" for n in range(40)]
    store(workspace, [], "\n".join([f"{IDS},gardner,pgt", *rows]))
    ploidy = evaluations.OtherOutcome(target="pgt", positive="euploid", negative="aneuploid")
    estimate = registry.find(workspace, "clinical-estimate")
    assert evaluating.evaluate(workspace, OWNER, estimate, "d", ploidy).figures.roc_auc == 0.5
