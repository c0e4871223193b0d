"""What a small lab gains by starting from what is known, against the papers' own methods."""

import tempfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit, logit
from scipy.stats import zscore

from benchmarks.harness import BOVINE_LABELS, BOVINE_PICTURES, Row, table
from embryo_core.common.arrays import Array
from embryo_core.common.files import File
from embryo_core.evaluation.auc import roc_auc
from embryo_core.models.active import ActiveModels
from embryo_core.models.bundle import Bundle, write_bundle
from embryo_core.records.embryo import Embryo, Key, Picture
from embryo_core.records.words import GARDNER_PARTS, Moment, Species
from embryo_core.scoring.scorer import score_embryos
from embryo_core.services import registry
from embryo_core.simulation import clinic
from embryo_core.training import trainer
from embryo_core.training.data.selection import select
from embryo_core.training.progress import TrainingProgress
from embryo_core.training.settings import PictureBranch, Settings
from tests.training.made_up import MemoryCache

PHOTOGRAPHS = 30
DRAWS = 5
# In log odds for each standard deviation of the starter's score, which gives it an AUC near 0.8.
STARTERS_EFFECT = 1.3

TRANSFERS = (75, 150, 300, 600)
DOUBLE_SHARE = 1 / 3
SEEDS = range(7101, 7106)
TEST_SEED = 7100
TEST_TRANSFERS = 2000
FUSION = Settings(recipe="fusion", picture_branch=PictureBranch.BACKBONE)


def main() -> None:
    headings = ["Labels", "Method", "Starter's AUC", "Mean gain", "Least gain"]
    table(headings, small_lab())
    table(["Method", *(f"{count} transfers" for count in TRANSFERS)], simulated_clinic())


def small_lab() -> Iterator[Row]:
    """Bovine photographs stand for another lab's, since no public set of human ones is as large."""
    grades = pd.read_csv(BOVINE_LABELS, dtype=str).set_index("image")["grade_modal"].sort_index()
    # The other half guided the priors.
    grades = grades[grades.isin(["1", "2", "3"])].iloc[1::2]
    embryos = [
        Embryo(Key(embryo_id=name), [_blastocyst(BOVINE_PICTURES / name)], {}, Species.HUMAN)
        for name in grades.index
    ]
    cache = MemoryCache()
    starter = dict(
        zip(embryos, _scores(registry.find(None, "human-morphology"), embryos, cache), strict=True)
    )
    embryos = [embryo for embryo in embryos if np.isfinite(starter[embryo])]
    graded = {each: grades[each.key.embryo_id] for each in embryos}
    real = {embryo: grade == "1" for embryo, grade in graded.items() if grade != "2"}
    chances = expit(STARTERS_EFFECT * zscore(logit([starter[embryo] for embryo in embryos])))
    drawn = dict(zip(embryos, np.random.default_rng(0).random(len(embryos)) < chances, strict=True))
    for kind, labels in (("Grade 1 against 3", real), ("Drawn from the starter's score", drawn)):
        for method, as_published in (("Default", False), ("As published", True)):
            settings = Settings(target="quality", as_published=as_published)
            aucs = np.array(
                [_retrained(labels, starter, settings, draw, cache) for draw in range(DRAWS)]
            )
            gains = aucs[:, 1] - aucs[:, 0]
            yield [kind, method, aucs[:, 0].mean(), f"{gains.mean():+.3f}", f"{gains.min():+.3f}"]


def simulated_clinic() -> Iterator[Row]:
    """The mean AUC over the seeds, with its standard error, on one large set of new transfers."""
    cache = MemoryCache()
    tested = _blastocysts_only(clinic.past_transfers(TEST_TRANSFERS, TEST_SEED, double_share=0))
    births = np.array([embryo.facts["babies_born"] for embryo in tested])
    methods = {
        "`viability`": (Settings(), True),
        "`viability`, with no grades on record": (Settings(), False),
        "`viability --as-published`": (Settings(as_published=True), True),
        "`fusion`": (FUSION, True),
        "`fusion --as-published`": (FUSION.changed(as_published=True), True),
    }
    aucs = np.zeros((len(methods), len(TRANSFERS), len(SEEDS)))
    for column, seed in enumerate(SEEDS):
        history = _blastocysts_only(clinic.past_transfers(max(TRANSFERS), seed, DOUBLE_SHARE))
        patients = list(dict.fromkeys(embryo.key.patient_id for embryo in history))
        for row, (settings, has_grades) in enumerate(methods.values()):
            for place, count in enumerate(TRANSFERS):
                known = [each for each in history if each.key.patient_id in patients[:count]]
                known = known if has_grades else [_ungraded(embryo) for embryo in known]
                aucs[row, place, column] = _auc_of_trained(known, settings, tested, births, cache)
    errors = aucs.std(2, ddof=1) / np.sqrt(len(SEEDS))
    for method, means, of_method in zip(methods, aucs.mean(2), errors, strict=True):
        yield [
            method,
            *(f"{mean:.3f} ± {error:.3f}" for mean, error in zip(means, of_method, strict=True)),
        ]


def _retrained(
    labels: Mapping[Embryo, bool],
    starter: Mapping[Embryo, float],
    settings: Settings,
    draw: int,
    cache: MemoryCache,
) -> tuple[float, float]:
    """The starter's AUC and the new model's, on the photographs that were not drawn."""
    embryos = list(labels)
    shuffled = [embryos[place] for place in np.random.default_rng(draw).permutation(len(embryos))]
    known = [
        replace(embryo, facts={"quality": "good" if labels[embryo] else "poor"})
        for embryo in shuffled[:PHOTOGRAPHS]
    ]
    rest = shuffled[PHOTOGRAPHS:]
    truth = np.array([labels[embryo] for embryo in rest])
    before = roc_auc(truth, np.array([starter[embryo] for embryo in rest]))
    return before, _auc_of_trained(known, settings, rest, truth, cache)


def _auc_of_trained(
    known: Sequence[Embryo],
    settings: Settings,
    tested: Sequence[Embryo],
    truth: Array,
    cache: MemoryCache,
) -> float:
    trained = trainer.train(select(known, settings), settings, cache, TrainingProgress())
    with tempfile.TemporaryDirectory() as folder:
        scores = _scores(write_bundle(Path(folder), trained.contents), tested, cache)
    is_scored = np.isfinite(scores)
    return roc_auc(truth[is_scored], scores[is_scored])


def _scores(bundle: Bundle, embryos: Sequence[Embryo], cache: MemoryCache) -> Array:
    results = score_embryos(embryos, ActiveModels.of([bundle]), cache)
    scores = [result.scores.get(bundle.card.main) for result in results]
    return np.array([score.value if score else np.nan for score in scores])


def _blastocyst(path: Path) -> Picture:
    return Picture(File.on_disk(path), Moment.BLASTOCYST, stated=True)


def _blastocysts_only(embryos: Sequence[Embryo]) -> list[Embryo]:
    return [replace(embryo, pictures=embryo.pictures_of(Moment.BLASTOCYST)) for embryo in embryos]


def _ungraded(embryo: Embryo) -> Embryo:
    facts = {name: fact for name, fact in embryo.facts.items() if name not in GARDNER_PARTS}
    return replace(embryo, facts=facts)
