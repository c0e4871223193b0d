"""Turki & Wei's protocol: bovine grade 1 against 3, two folds, ten rounds."""

import csv
import json
import re
from typing import Any

from benchmarks.harness import BOVINE, DATA, GRADES, embryo, scratch, table

FIGURES = ("f1_negative", "accuracy", "g_mean", "balanced_accuracy", "roc_auc")
BLOCK, ALEXNET_ROUNDS = 25, 2
# The features of `best` were explored on other folds than this seed's.
SEED = 1


def compare(dataset: str, rounds: int, *recipes: str) -> dict[str, Any]:
    result = json.loads(
        embryo(
            "compare",
            *recipes,
            "--dataset",
            dataset,
            *GRADES,
            "--backbone",
            "mobilenetv2",
            "--repeats",
            rounds,
            "--seed",
            SEED,
        ).output
    )
    print(f"\n{dataset}: n = {result['n']}, {rounds} rounds, Friedman's p = {result['friedman_p']}")
    table(
        ["Recipe", *FIGURES, "Average rank", "Seconds a round"],
        (
            [
                row["recipe"],
                *(f"{row[name]:.3f} ± {row[f'{name}_sd']:.3f}" for name in FIGURES),
                row["average_rank"],
                row["seconds"],
            ]
            for row in result["summary"]
        ),
    )
    return dict(result)


def main() -> None:
    with scratch() as folder:
        labels = csv.DictReader((DATA / "bovine/labels.csv").read_text().splitlines())
        numbers = {row["image"]: int(re.sub(r"\D", "", row["image"])) for row in labels}
        lines = [f"{image},{(number - 1) // BLOCK}" for image, number in numbers.items()]
        (folder / "blocks.csv").write_text("\n".join(["image,patient_id", *lines]))
        embryo(*BOVINE)
        result = compare("bovine", 10, "best", "viability", "dl", "b1dl", "b2dl", "lenet")
        table(["First", "Second", "p"], (list(pair.values()) for pair in result["pairs"]))
        compare("bovine", ALEXNET_ROUNDS, "lenet", "alexnet")
        # Each block becomes a patient, and so stays within one fold.
        embryo("import", "--sheet", folder / "blocks.csv", "--dataset", "bovine")
        print(f"\nWith folds made of blocks of {BLOCK} file numbers:")
        compare("bovine", 10, "best", "viability")
