"""A lab's model starts from the starter, the published estimate or another lab's bundle."""

import io
import zipfile

import numpy as np
import onnxruntime
import pytest
from scipy.stats import spearmanr

from embryo_core.common.errors import UserError
from embryo_core.common.files import File
from embryo_core.intake.batches import read_batch
from embryo_core.models.active import ActiveModels
from embryo_core.models.standalone import standalone
from embryo_core.records.embryo import Embryo, Key, Picture
from embryo_core.records.roles import OWNER
from embryo_core.records.words import Comparator, Slot
from embryo_core.scoring.chance import Withheld, chances
from embryo_core.scoring.explanations import contributions
from embryo_core.scoring.scorer import score_embryos
from embryo_core.scoring.shown_chances import best_chance
from embryo_core.services import evaluating, model_exchange, registry, training
from embryo_core.storage.workspace import Workspace
from tests.helpers import drawn, embryo, ranked, store, store_batch, store_embryos, train

DEFAULT = {"backbone": "dinov2_int8", "target": "quality"}


def photographs(seeds, is_good):
    return [
        Embryo(
            Key(f"P{seed}", "1", "1"),
            [Picture(File.in_memory(f"{seed}.jpg", drawn(seed, seed % 5 - 2)))],
            {"quality": "good" if is_good(seed) else "poor"},
        )
        for seed in seeds
    ]


def scores(bundle, embryos):
    results = score_embryos(embryos, ActiveModels.of([bundle]))
    return np.array([result.scores[bundle.card.main].value for result in results])


def transfers(workspace, count, dataset="d", effect=3.0, seed=0):
    """A thick lining helps, and so does one of three media. The age does nothing."""
    rng = np.random.default_rng(seed)
    lines = ["patient,embryo,age,Lining (mm),Medium,hCG,PGT,t2,live_birth"]
    for number in range(count):
        lining, medium = rng.normal(9, 1), rng.choice(["Alpha", "beta", "GAMMA"])
        is_born = effect * (lining - 9 + (medium == "beta")) + rng.logistic() > 0.5
        cells = [f"{dataset}{number}", 1, rng.integers(28, 44), f'"{lining:.1f}"'.replace(".", ",")]
        cells += [medium, number if is_born else "", rng.choice(["euploid", ""])]
        cells += [round(rng.normal(26, 2), 1), "yes" if is_born else "no"]
        lines.append(",".join(map(str, cells)))
    store(workspace, [], "\n".join(lines), dataset, column="own")


def patient(name, **facts):
    return Embryo(Key(name, "1", "1"), facts=facts)


def test_labels_that_say_nothing_leave_the_starters_order(workspace):
    store_embryos(workspace, photographs(range(30), lambda seed: seed // 5 % 2))
    bundle = train(workspace, "d", **DEFAULT)
    others = photographs(range(100, 120), bool)
    starter = registry.find(workspace, "human-morphology")
    assert bundle.card.started_from == ["human-morphology"]
    assert spearmanr(scores(bundle, others), scores(starter, others)).statistic > 0.8
    assert Comparator.START in bundle.card.comparisons
    assert [
        each.name for each in onnxruntime.InferenceSession(standalone(bundle.model())).get_inputs()
    ] == ["crop"]


def test_labels_that_contradict_the_starter_overrule_it(workspace):
    store_embryos(workspace, photographs(range(50), lambda seed: seed % 5 < 2))
    assert train(workspace, "d", **DEFAULT).card.head().figures.roc_auc > 0.85


def test_a_starter_is_no_start_for_the_pictures_that_it_has_seen(data, workspace):
    store_batch(workspace, read_batch([data / "stork"]), "s")
    card = train(workspace, "s", folds=2, augment=False, **DEFAULT).card
    assert card.started_from == []
    assert "It did not start from human-morphology, which has seen these pictures." in card.caveats


def test_a_few_outcomes_that_say_nothing_leave_the_published_order(workspace):
    transfers(workspace, 40, effect=0)
    bundle = train(workspace, "d", recipe="clinical")
    embryos = [
        patient("A", age=31, icm="A", te="A"),
        patient("B", age=31, icm="C", te="C"),
        patient("C", age=43, icm="C", te="C"),
    ]
    assert bundle.card.started_from == ["the published estimate"]
    assert scores(bundle, embryos).argsort().tolist() == [2, 1, 0]


def test_another_labs_bundle_is_a_start_and_need_not_go_along(workspace, tmp_path):
    elsewhere = Workspace(tmp_path / "elsewhere")
    store_embryos(elsewhere, photographs(range(40), lambda seed: seed % 5 > 2))
    theirs = train(elsewhere, "d", name="theirs", target="quality")
    shared = File.in_memory(
        "theirs.zip", model_exchange.export_model(elsewhere, OWNER, theirs, False)
    )
    model_exchange.import_model(workspace, OWNER, shared)
    store_embryos(workspace, photographs(range(50, 70), lambda seed: seed // 5 % 2))
    ours = train(workspace, "d", target="quality", start_from="Theirs")

    others = photographs(range(100, 120), bool)
    assert spearmanr(scores(ours, others), scores(theirs, others)).statistic > 0.8
    files = zipfile.ZipFile(io.BytesIO(model_exchange.export_model(workspace, OWNER, ours, False)))
    assert sorted(name.split("/")[-1] for name in files.namelist()) == [
        "blastocyst.onnx",
        "card.json",
    ]


def test_an_earlier_model_is_a_start_only_for_other_patients_and_hands_on_its_own(workspace):
    transfers(workspace, 60, "old")
    transfers(workspace, 60, "new", seed=1)
    train(workspace, "old", recipe="clinical", name="first", factors=["Lining (mm)"])
    with pytest.raises(UserError, match="first has learned from 60 patients"):
        train(workspace, "old", recipe="clinical", start_from="first")
    second = train(workspace, "new", recipe="clinical", start_from="first", factors=["Medium"])
    thick, thin = scores(second, [patient("A", age=35, **{"Lining (mm)": mm}) for mm in (10, 8)])
    assert thick > thin + 0.3
    with pytest.raises(UserError, match="60 its patient was trained on"):
        evaluating.evaluate(workspace, OWNER, second, "old")


def test_any_column_timing_or_pgt_result_is_a_factor_in_training_and_in_scoring(workspace):
    transfers(workspace, 200)
    factors = ["--factor", "lining (MM)", "--factor", "medium", "--factor", "T2", "--factor", "PGT"]
    embryo("train", "clinical", "--dataset", "d", "--name", "m", *factors)
    bundle = registry.find(workspace, "m")
    assert bundle.card.head().figures.roc_auc > 0.85
    embryos = [
        patient("A", age=35, **{"lining (mm)": 10, "Medium": "Beta"}),
        patient("B", age=35, **{"Lining (mm)": "10,0", "Medium": "alpha"}),
        patient("C", age=35, **{"Lining (mm)": 8, "Medium": "alpha"}),
    ]
    assert scores(bundle, embryos).argsort().tolist() == [2, 1, 0]
    (first,) = score_embryos(embryos[:1], ActiveModels.of([bundle]))
    assert contributions(first, first.scores[Slot.CLINICAL])["Medium"] > 0
    assert "beta" not in (bundle.folder / "card.json").read_text().casefold()

    slip = patient("D", age=35, Medium="betta", **{"Lining (mm)": 90})
    (chance,) = chances(*score_embryos([slip], ActiveModels.of([bundle])))
    assert chance.withheld is Withheld.FACTOR
    assert "Medium" in chance.missing_factors
    assert any("known only after the transfer" in caveat for caveat in bundle.card.caveats)


def test_further_factors_stay_at_chance_where_they_say_nothing(workspace):
    transfers(workspace, 600, effect=0)
    bundle = train(
        workspace, "d", recipe="clinical", factors=["Lining (mm)", "Medium", "pgt", "t2"]
    )
    assert bundle.card.head().figures.roc_auc == pytest.approx(0.5, abs=0.06)


@pytest.mark.parametrize(
    ("factor", "why"),
    [
        ("live_birth", "not known until after the choice"),
        ("hCG", "known far more often with one outcome"),
        ("t5", "known for fewer than 10"),
        ("colour", "No embryo has"),
    ],
)
def test_a_factor_that_would_mislead_is_refused(workspace, factor, why):
    transfers(workspace, 40)
    with pytest.raises(UserError, match=why):
        train(workspace, "d", recipe="clinical", factors=[factor])


def test_a_goal_picks_the_recipe_that_the_data_allow(clinic_copy):
    transfers(clinic_copy, 40, "sheet")

    def picked(goal, dataset, **options):
        settings = training.settings_for(clinic_copy, OWNER, dataset, goal, options)
        return settings.recipe, settings.target, settings.factors

    assert picked("births", "past") == ("fusion", "live_birth", ["expansion"])
    assert picked("births", "sheet", factors=["Medium"]) == (
        "clinical",
        "live_birth",
        ["pgt", "Medium"],
    )
    assert picked("blastocysts", "past") == ("viability", "good_blastocyst", [])
    assert picked("births", "past", as_published=True)[2] == []
    assert picked("grades", "past")[0] == "gardner"
    assert picked("events", "past")[0] == "stages"


def test_a_lab_with_no_births_yet_learns_from_its_heartbeats_and_hears_how_many_it_lacks(workspace):
    rows = [f"P{number},1,{28 + number % 15},{int(number % 3 == 0)}" for number in range(60)]
    store(workspace, [], "\n".join(["patient,embryo,age,heartbeats", *rows]))
    said = embryo("train", "births", "--dataset", "d", "--name", "m").stderr
    assert registry.find(workspace, "m").card.target == "heartbeats"
    embryo("train", "births", "--dataset", "d", "--name", "n", "--target", "live_birth", status=2)
    assert "It takes about 150 more outcomes" in said


def test_a_labs_fusion_ranks_what_it_can_score_and_the_estimate_the_rest(clinic_copy):
    store(clinic_copy, [], "patient,embryo,day,day3_cells\nEarly,1,3,4\nEarly,2,3,8")
    train(clinic_copy, "past", recipe="fusion")
    train(
        clinic_copy,
        "past",
        name="looks",
        target="icm",
        positive="A",
        negative="C",
        moments=["blastocyst"],
        folds=2,
    )
    registry.activate(clinic_copy, OWNER, "m")
    registry.activate(clinic_copy, OWNER, "looks")

    def ranked_by(patient):
        return {result.score.model.card.name for result in ranked(clinic_copy, patient)}

    assert ranked_by("SIM-A") == {"m"}
    assert ranked_by("Early") == {"clinical-estimate"}

    registry.roll_back(clinic_copy, OWNER)
    store(clinic_copy, [], "patient,cycle,embryo,day,grade\nSIM-A,1,unseen,5,5AA", embryo="add")
    assert ranked_by("SIM-A") == {"clinical-estimate"}
    given = [best_chance(result) for result in ranked(clinic_copy, "SIM-A")]
    assert [chance.score.model.card.name for chance in given if chance] == ["m"] * 5


def test_a_model_with_a_start_and_further_factors_scores_alike_in_another_lab(workspace, tmp_path):
    embryos = photographs(range(30), bool)
    for number, each in enumerate(embryos):
        each.facts = {
            "age": 25 + number,
            "lining": number % 7,
            "live_birth": ("no", "yes")[number % 2],
        }
    store_embryos(workspace, embryos)
    bundle = train(workspace, "d", recipe="fusion", backbone="dinov2_int8", factors=["lining"])
    assert bundle.card.started_from == ["human-morphology", "the published estimate"]
    elsewhere = Workspace(tmp_path / "elsewhere")
    shared = model_exchange.export_model(workspace, OWNER, bundle, False)
    model_exchange.import_model(elsewhere, OWNER, File.in_memory("m.zip", shared))
    assert scores(registry.find(elsewhere, "m"), embryos[:3]) == pytest.approx(
        scores(bundle, embryos[:3])
    )
    inputs = onnxruntime.InferenceSession(standalone(bundle.model())).get_inputs()
    assert {each.name for each in inputs} == {"crop", "factors", "more_factors"}
