"""Each feature through the command and the Python API, beside Keras and beside the backbone
alone."""

import os
import shutil
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import embryo_core
from benchmarks.harness import (
    BOVINE,
    DATA,
    GRADES,
    Run,
    embryo,
    keras,
    median,
    scratch,
    table,
    timed,
)
from embryo_core.common.parallel import in_parallel
from embryo_core.imaging.crop import SCORING_VIEWS
from embryo_core.models.backbones import BACKBONES
from embryo_core.models.encoders import embed_crops
from embryo_core.records.embryo import Batch
from embryo_core.services import imports
from embryo_core.simulation import clinic
from embryo_core.storage.workspace import Workspace
from tests.helpers import frames_of

MOBILENET = ["--backbone", "mobilenetv2"]


def copies(folder: Path, paths: list[Path]) -> Path:
    folder.mkdir()
    for path in paths:
        shutil.copyfile(path, folder / path.name)
    return folder


def limit(backbone: str, pictures: int) -> float:
    """Seconds for ONNX Runtime alone, on every core, with the views that scoring takes."""
    own = BACKBONES[backbone]
    views = np.zeros((SCORING_VIEWS, own.side, own.side), np.float32)
    embed_crops(own, views)
    return timed(lambda: list(in_parallel(lambda _: embed_crops(own, views), range(pictures))))


def dish(folder: Path) -> Path:
    """Twelve wells of 700 frames in one folder, stretched from a real recording of 430."""
    frames = frames_of(DATA / "nantes/embryo_dataset/AAL839-6")
    folder.mkdir()
    for well in range(1, 13):
        for number in range(700):
            (folder / f"D2020.01.01_S1_I1_WELL{well}_RUN{number + 1}.jpg").symlink_to(
                frames[number * len(frames) // 700]
            )
    return folder


def against_keras(folder: Path) -> Iterator[list[object]]:
    def row(
        name: str, ours: Run, theirs: float, api: float | str = "", alone: float = 0
    ) -> list[object]:
        share = f"{alone / ours.seconds:.0%}, {alone / float(api):.0%}" if alone else ""
        return [
            name,
            ours.seconds,
            ours.megabytes,
            api,
            theirs,
            f"{theirs / ours.seconds:.1f}×",
            share,
        ]

    bovine = DATA / "bovine/images"
    imported, trained = (
        embryo(*BOVINE),
        embryo("train", "viability", "--dataset", "bovine", *GRADES, "--name", "fast", *MOBILENET),
    )
    stills = copies(folder / "stills", sorted((DATA / "stork_a/images").iterdir())[:12])
    jobs = (
        ("score 12 stills, human starter", stills, "human-morphology", "dinov2", 12),
        ("score 482 bovine, MobileNetV2", bovine, "fast", "mobilenetv2", 482),
        ("score 482 pictures, human starter", bovine, "human-morphology", "dinov2", 482),
    )
    for name, path, model, backbone, count in jobs:
        embryo_core.score(stills, model=model)
        api = timed(lambda path=path, model=model: embryo_core.score(path, model=model))
        ours = median(lambda path=path, model=model: embryo("score", path, "--model", model))
        yield row(
            name,
            ours,
            median(lambda path=path: keras("score", path)).seconds,
            api,
            limit(backbone, count),
        )

    used = [line.split(",") for line in (DATA / "bovine/labels.csv").read_text().splitlines()]
    same = copies(folder / "same", [bovine / own[0] for own in used if own[-1] in ("1", "3")])
    both = Run(imported.seconds + trained.seconds, trained.megabytes, "")
    yield row(
        "import and train 5 × 50, 306 bovine", both, float(keras("train", same).output.split()[-1])
    )
    frames = copies(folder / "frames", frames_of(DATA / "nantes/embryo_dataset/AAL839-6")[:300])
    ours, api = (
        median(lambda: embryo("moments", frames)),
        timed(lambda: embryo_core.moments(frames)),
    )
    yield row("moments, 300 frames", ours, median(lambda: keras("score", frames)).seconds, api)


def other_features(folder: Path) -> Iterator[list[object]]:
    def row(name: str, *arguments: object) -> list[object]:
        own = embryo(*arguments)
        return [name, own.seconds, own.megabytes]

    def train(recipe: str, dataset: str, *options: object) -> list[object]:
        return row(
            f"train {recipe}, {dataset}",
            "train",
            recipe,
            "--dataset",
            dataset,
            "--name",
            f"{recipe}-{len(dataset)}",
            *options,
        )

    embryo("score", DATA / "bovine/images/blq1.jpg", "--species", "bovine")
    yield row(
        "score a dish, 12 × 700 frames",
        "score",
        dish(folder / "dish"),
        "--start",
        1,
        "--interval",
        9.3,
    )
    yield row(
        "score 482 bovine, bovine starter", "score", DATA / "bovine/images", "--species", "bovine"
    )
    yield train("best", "bovine", *GRADES)
    yield train("lenet", "bovine", *GRADES)
    drawn = "700 drawn embryos × 5 moments"
    imports.store(Workspace(), Batch(clinic.past_transfers(700, seed=3)[:700]), drawn)
    for recipe in ("viability", "fusion", "combination", "clinical", "stages", "gardner"):
        yield train(recipe, drawn, *MOBILENET)
    yield row("evaluate, out of fold", "evaluate", "fast", "--json")
    yield row("import the Kromp archive's tables", "import", DATA / "kromp", "--dataset", "kromp")
    yield row("export 2,345 embryos", "export", "--dataset", "kromp")
    yield row("backup, 4,000 pictures", "backup", folder / "backup.zip")
    yield row("verify", "verify")
    yield row("restore", "restore", folder / "backup.zip", "--replace")


def api_features(folder: Path) -> Iterator[list[object]]:
    os.environ["EMBRYO_HOME"] = str(folder / "api")
    sets = {
        "14 embryos": ([DATA / "stork"], {}, {"target": "quality"}),
        "482 embryos": (
            [DATA / "bovine/images"],
            {"sheet": DATA / "bovine/labels.csv"},
            {"target": "grade_modal", "positive": "1", "negative": "3"},
        ),
    }
    for name, (paths, sheet, target) in sets.items():
        yield [
            name,
            timed(lambda p=paths, n=name, s=sheet: embryo_core.import_batch(p, n, **s)),
            timed(
                lambda n=name, t=target: embryo_core.train(
                    "viability", n, n[:2], backbone="mobilenetv2", **t
                )
            ),
            timed(lambda n=name: embryo_core.evaluate(n[:2])),
        ]


def main() -> None:
    with scratch() as folder, warnings.catch_warnings(action="ignore"):
        header = [
            "Work",
            "Command, s",
            "MB",
            "API, s",
            "Keras, s",
            "Command against Keras",
            "Share of the limit: command, API",
        ]
        table(header, against_keras(folder))
        table(["Command", "Seconds", "MB"], other_features(folder))
        table(["API", "import_batch, s", "train, s", "evaluate, s"], api_features(folder))
