"""Turki & Wei's protocol: bovine grade 1 against 3, two folds, ten rounds."""

import csv
import json
import re
from pathlib import Path

from benchmarks.harness import (
    BOVINE_LABELS,
    GRADES,
    MOBILENET,
    Row,
    embryo,
    import_bovine,
    scratch,
    table,
)
from embryo_core.training.studies.results import RecipesResult, RecipeSummary

FIGURES = ("f1_negative", "accuracy", "g_mean", "balanced_accuracy", "roc_auc")
ROUNDS = 10
ALEXNET_ROUNDS = 2
FILES_IN_A_BLOCK = 25
# The features of `best` were explored on other folds than this seed's.
SEED = 1


def main() -> None:
    with scratch() as folder:
        import_bovine()
        result = compare(ROUNDS, "best", "viability", "dl", "b1dl", "b2dl", "lenet")
        pairs = [[pair.first, pair.second, pair.p] for pair in result.pairs]
        table(["First", "Second", "p"], pairs)
        compare(ALEXNET_ROUNDS, "lenet", "alexnet")
        _make_blocks_patients(folder / "blocks.csv")
        print(f"\nWith folds made of blocks of {FILES_IN_A_BLOCK} file numbers:")
        compare(ROUNDS, "best", "viability")


def compare(rounds: int, *recipes: str) -> RecipesResult:
    """Run `embryo compare` on the bovine dataset, and print its summary."""
    options = ["--dataset", "bovine", *GRADES, *MOBILENET, "--repeats", rounds, "--seed", SEED]
    printed = json.loads(embryo("compare", *recipes, *options, "--as-published").output)
    # The command does not print the learning curves.
    result = RecipesResult(**printed, curves={})
    print(f"\nbovine: n = {result.n}, {rounds} rounds, Friedman's p = {result.friedman_p}")
    table(["Recipe", *FIGURES, "Average rank", "Seconds a round"], map(_row, result.summary))
    return result


def _row(summary: RecipeSummary) -> Row:
    spreads = [
        f"{getattr(summary, name):.3f} ± {getattr(summary, f'{name}_sd'):.3f}" for name in FIGURES
    ]
    return [summary.recipe, *spreads, summary.average_rank, summary.seconds]


def _make_blocks_patients(sheet: Path) -> None:
    """Each block of file numbers becomes a patient, and so stays within one fold."""
    lines = ["image,patient_id"]
    for row in csv.DictReader(BOVINE_LABELS.read_text().splitlines()):
        number = int(re.sub(r"\D", "", row["image"]))
        lines.append(f"{row['image']},{(number - 1) // FILES_IN_A_BLOCK}")
    sheet.write_text("\n".join(lines))
    embryo("import", "--sheet", sheet, "--dataset", "bovine")
