"""Each feature through the command and the API, beside Keras and beside the backbone alone."""

import csv
import shutil
import warnings
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np

import embryo_core
from benchmarks.harness import (
    BOVINE_LABELS,
    BOVINE_PICTURES,
    DATA,
    FAST_MODEL,
    GRADES,
    MOBILENET,
    Row,
    Run,
    embryo,
    import_bovine,
    keras,
    median,
    scratch,
    table,
    timed,
    train_fast_model,
    use_workspace,
)
from embryo_core.common.parallel import in_parallel
from embryo_core.models.backbones import BACKBONES
from embryo_core.models.encoders import DEFAULT_ENCODER, ENCODERS
from embryo_core.simulation import clinic
from embryo_core.storage.workspace import Workspace
from tests.helpers import frames_of, store_embryos

RECORDING = DATA / "nantes/embryo_dataset/AAL839-6"
STILLS = 12
MANY_STILLS = 300
WELLS = 12
FRAMES_A_WELL = 700
FRAMES_FOR_MOMENTS = 300
DRAWN_EMBRYOS = 700
TURNS = 5
KERAS_HEADER = (
    "Work",
    "Command, s",
    "MB",
    "API, s",
    "Keras, s",
    "Command against Keras",
    "Share of the limit: command, API",
)


class Contest(NamedTuple):
    """One piece of work, done by the command and by Keras."""

    name: str
    command: Run
    keras_seconds: float
    api_seconds: float | None = None
    backbone_seconds: float | None = None
    """The limit: what the backbone alone takes for so many pictures."""

    def row(self) -> Row:
        """Under KERAS_HEADER."""
        seconds, limit = self.command.seconds, self.backbone_seconds
        shares = ""
        if limit and self.api_seconds:
            shares = f"{limit / seconds:.0%}, {limit / self.api_seconds:.0%}"
        return [
            self.name,
            seconds,
            self.command.megabytes,
            self.api_seconds or "",
            self.keras_seconds,
            f"{self.keras_seconds / seconds:.1f}×",
            shares,
        ]


def main() -> None:
    with scratch() as folder, warnings.catch_warnings(action="ignore"):
        table(KERAS_HEADER, map(Contest.row, against_keras(folder)))
        table(["Command", "Seconds", "MB"], other_features(folder))
        table(["API", "import_batch, s", "train, s", "evaluate, s"], api_features(folder))


def against_keras(folder: Path) -> Iterator[Contest]:
    """It leaves the bovine dataset and the fast model in the workspace."""
    imported = import_bovine()
    trained = train_fast_model()
    stills = _copies(folder / "stills", sorted((DATA / "stork_a/images").iterdir())[:STILLS])
    many_stills = folder / "many"
    many_stills.mkdir()
    # Names with no numbers, so that each frame is taken as an embryo of its own.
    names = map("".join, product("qvxyz", repeat=4))
    for frame, name in zip(frames_of(RECORDING)[-MANY_STILLS:], names, strict=False):
        shutil.copyfile(frame, many_stills / f"{name}.jpg")
    for name, pictures, model, backbone in (
        ("score 12 stills, starters", stills, None, DEFAULT_ENCODER),
        ("score 300 human stills, starters", many_stills, None, DEFAULT_ENCODER),
        ("score 482 bovine, MobileNetV2", BOVINE_PICTURES, FAST_MODEL, "mobilenetv2"),
        ("score 482 large pictures, starters", BOVINE_PICTURES, None, DEFAULT_ENCODER),
    ):
        # So that the API is timed with its model loaded.
        embryo_core.score(stills, model=model)
        yield _scoring(name, pictures, model, backbone)
    yield _training(folder, Run(imported.seconds + trained.seconds, trained.megabytes, ""))
    yield _finding_moments(folder)


def backbone_seconds(name: str, pictures: int) -> float:
    """For ONNX Runtime alone, on every core, with the views that scoring takes."""
    backbone = BACKBONES[name]
    views = np.zeros((ENCODERS[name].scoring_views, backbone.side, backbone.side), np.float32)
    backbone.embed(views)
    return timed(lambda: list(in_parallel(backbone.embed, [views] * pictures)))


def other_features(folder: Path) -> Iterator[Row]:
    """It takes up the workspace that `against_keras` left."""
    # So that the bovine starter's backbones are exported before anything is timed.
    embryo("score", BOVINE_PICTURES / "blq1.jpg", "--species", "bovine")
    clock = ["--start", 1, "--interval", 9.3]
    yield _command("score a dish, 12 × 700 frames", "score", _dish(folder / "dish"), *clock)
    yield _command(
        "score 482 bovine, bovine starter", "score", BOVINE_PICTURES, "--species", "bovine"
    )
    for recipe in ("best", "lenet"):
        yield _train(recipe, "bovine", *GRADES)
    drawn = "700 drawn embryos × 5 moments"
    with Workspace.at_home() as workspace:
        embryos = clinic.past_transfers(DRAWN_EMBRYOS, seed=3)[:DRAWN_EMBRYOS]
        store_embryos(workspace, embryos, drawn)
    for recipe in ("viability", "fusion", "combination", "clinical", "stages", "gardner"):
        yield _train(recipe, drawn, *MOBILENET)
    yield _command("evaluate, out of fold", "evaluate", FAST_MODEL, "--json")
    yield _command(
        "import the Kromp archive's tables", "import", DATA / "kromp", "--dataset", "kromp"
    )
    yield _command("export its embryos", "export", "--dataset", "kromp")
    yield _command("backup, 4,000 pictures", "backup", folder / "backup.zip")
    yield _command("verify", "verify")
    yield _command("restore", "restore", folder / "backup.zip", "--replace")


def api_features(folder: Path) -> Iterator[Row]:
    use_workspace(folder / "api")
    yield _through_api("14 embryos", "stork", DATA / "stork", None, target="quality")
    grades = {"target": "grade_modal", "positive": "1", "negative": "3"}
    yield _through_api("482 embryos", "bovine", BOVINE_PICTURES, BOVINE_LABELS, **grades)


def _scoring(name: str, pictures: Path, model: str | None, backbone: str) -> Contest:
    options = ["--model", model] if model else []
    return Contest(
        name,
        *_beside_keras(["score", pictures, *options], pictures),
        api_seconds=timed(embryo_core.score, pictures, model=model),
        backbone_seconds=backbone_seconds(backbone, len(list(pictures.iterdir()))),
    )


def _training(folder: Path, imported_and_trained: Run) -> Contest:
    """Keras trains on the same pictures, and ends its output with the seconds that it counts."""
    labels = csv.DictReader(BOVINE_LABELS.read_text().splitlines())
    used = [BOVINE_PICTURES / row["image"] for row in labels if row["grade_modal"] in ("1", "3")]
    keras_seconds = float(keras("train", _copies(folder / "same", used)).output.split()[-1])
    return Contest("import and train 5 × 50, 306 bovine", imported_and_trained, keras_seconds)


def _finding_moments(folder: Path) -> Contest:
    frames = _copies(folder / "frames", frames_of(RECORDING)[:FRAMES_FOR_MOMENTS])
    return Contest(
        "moments, 300 frames",
        *_beside_keras(["moments", frames], frames),
        api_seconds=timed(embryo_core.moments, frames),
    )


def _beside_keras(command: list[object], pictures: Path) -> tuple[Run, float]:
    """Our median run and Keras' median seconds. They take turns, since a computer's pace drifts."""
    turns = [(embryo(*command), keras("score", pictures)) for _ in range(TURNS)]
    ours, theirs = zip(*turns, strict=True)
    return median(ours), median(theirs).seconds


def _command(name: str, *arguments: object) -> Row:
    finished = embryo(*arguments)
    return [name, finished.seconds, finished.megabytes]


def _train(recipe: str, dataset: str, *options: object) -> Row:
    """No recipe is trained twice, so it names the model."""
    arguments = ["train", recipe, "--dataset", dataset, "--name", recipe, *options]
    return _command(f"train {recipe}, {dataset}", *arguments)


def _through_api(
    dataset: str, model: str, pictures: Path, sheet: Path | None, **target: str
) -> Row:
    return [
        dataset,
        timed(embryo_core.import_batch, pictures, dataset, sheet),
        timed(embryo_core.train, "viability", dataset, model, backbone="mobilenetv2", **target),
        timed(embryo_core.evaluate, model),
    ]


def _copies(folder: Path, paths: list[Path]) -> Path:
    folder.mkdir()
    for path in paths:
        shutil.copyfile(path, folder / path.name)
    return folder


def _dish(folder: Path) -> Path:
    """All the wells' frames in one folder. Each is a real recording of 430 frames, stretched."""
    frames = frames_of(RECORDING)
    folder.mkdir()
    for well in range(1, WELLS + 1):
        for number in range(FRAMES_A_WELL):
            link = folder / f"D2020.01.01_S1_I1_WELL{well}_RUN{number + 1}.jpg"
            link.symlink_to(frames[number * len(frames) // FRAMES_A_WELL])
    return folder
