"""How a fresh install does on real pictures and transfers that no starter learned from."""

import shutil
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

import embryo_core
from benchmarks.harness import DATA, Row, table
from embryo_core.evaluation.auc import roc_auc
from embryo_core.models.still_stages import MOMENT_OF_STAGE
from embryo_core.records.grades import letter_value
from embryo_core.records.words import Moment
from models_store.sources.morphology import GOOD_FROM, POOR_TO
from models_store.sources.stills import labelled_stills


def main(folder: Path) -> None:
    header = ["Labelled as", "n", "Taken as that", "As blastocysts", "Spearman", "AUC (n)"]
    table(header, real_stills(folder / "undated"))
    table(["STORK-A, against", "n", "Spearman"], stork_a())
    table(["Kromp's transfers", "n", "AUC", "Mean", "Born", "Brier", "Base rate's"], kromp())


def real_stills(folder: Path) -> Iterator[Row]:
    """The default score against the model's labels, under names that give no day."""
    stills = [still for still in labelled_stills(DATA) if still.is_left_out]
    folder.mkdir()
    for number, still in enumerate(stills):
        shutil.copyfile(still.path, folder / f"x{number}x{still.path.suffix}")
    ranking = embryo_core.score(folder).set_index("embryo_id")
    ranking = ranking.loc[[f"x{number}x" for number in range(len(stills))]]
    ranking["labelled"] = [MOMENT_OF_STAGE[still.stage] for still in stills]
    ranking["quality"] = [still.quality for still in stills]
    for moment in Moment:
        shown = ranking[ranking["labelled"] == moment]
        taken_as = shown["moment"].value_counts()
        row: list[object] = [moment, len(shown)]
        row += [int(taken_as.get(each, 0)) for each in (moment, Moment.BLASTOCYST)]
        yield [*row, *_agreement(shown.dropna(subset=["score", "quality"]))]


def stork_a() -> Iterator[Row]:
    """The score from the picture alone, against the clinic's own grades, each turned."""
    sheet = pd.read_excel(DATA / "stork_a/test-samples.xlsx", header=1).dropna(subset="Image")
    ranking = embryo_core.score(DATA / "stork_a/images")
    scores = ranking.set_index(ranking["embryo_id"] + ".jpg")["score"]
    sheet = sheet.set_index("Image")
    grades = {"Blastocyst Score": sheet["Blastocyst Score"]}
    grades |= {part: sheet[part].map(letter_value) for part in ("ICM", "TE")}
    for name, grade in grades.items():
        yield [name, len(grade), -scores.corr(grade, "spearman")]


def kromp() -> Iterator[Row]:
    embryo_core.import_batch([], "kromp", DATA / "kromp/Clincial_annotations.csv")
    before = embryo_core.evaluate("clinical-estimate", "kromp")
    after = embryo_core.train("recalibrated", "kromp", "recalibrated")
    for name, figures in (("As published", before), ("Recalibrated, out of fold", after)):
        low, high = figures["roc_auc_ci"]
        auc = f"{figures['roc_auc']:.2f} ({low:.2f} to {high:.2f})"
        rates = ("mean_score", "observed_rate", "brier", "brier_of_base_rate")
        yield [name, figures["n"], auc, *(f"{figures[rate]:.3f}" for rate in rates)]


def _agreement(shown: pd.DataFrame) -> list[object]:
    clear = shown[~shown["quality"].between(POOR_TO, GOOD_FROM, inclusive="neither")]
    is_good = (clear["quality"] >= GOOD_FROM).to_numpy()
    if len(set(is_good)) < 2:
        return ["", ""]
    auc = f"{roc_auc(is_good, clear['score'].to_numpy()):.2f} ({len(clear)})"
    return [shown["score"].corr(shown["quality"], "spearman"), auc]
