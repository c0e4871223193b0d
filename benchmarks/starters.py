"""How the starter models do on pictures that they did not learn from."""

import warnings
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image, ImageDraw, ImageEnhance, ImageOps

import embryo_core
from benchmarks.harness import DATA, scratch, table
from embryo_core.evaluation.auc import roc_auc
from embryo_core.intake.batches import read_batch
from embryo_core.intake.media.pictures import decode
from embryo_core.records.embryo import Picture
from embryo_core.scoring.analysis import look_at
from embryo_core.services import batch_work, registry
from embryo_core.storage.workspace import Workspace
from embryo_core.training import trainer
from embryo_core.training.data.selection import select
from embryo_core.training.data.stage_labels import frame_stages
from embryo_core.training.progress import TrainingProgress
from embryo_core.training.settings import Settings
from embryo_core.training.validation import cross_validate
from models_store.sources import stage_data
from tests.helpers import frames_of, opened, write_video

LAGGING = ("AAL839-6", "RC545-2-5", "RM126-6", "MJ402-10")
EMPTY = {"CF946-6": (300, 331), "MJ402-10": (472, 493, 498), "RS362-4": (319, 389, 403)}


def stamped(image: Image.Image) -> Image.Image:
    image = image.copy()
    ImageDraw.Draw(image).text(
        (6, 4), "Patient 0123, well 6, 114.2 h", "white", font_size=image.height // 24
    )
    return image


CHANGES: dict[str, Callable[[Image.Image], Image.Image]] = {
    "none": lambda image: image,
    "quarter turn": lambda image: image.transpose(Image.Transpose.ROTATE_90),
    "mirror": ImageOps.mirror,
    "40% darker, JPEG quality 70": lambda image: ImageEnhance.Brightness(image).enhance(0.6),
    "amber tint": lambda image: Image.fromarray(
        (np.asarray(image) * [1, 0.85, 0.65]).astype(np.uint8)
    ),
    "burned-in text": stamped,
    "turn of 37°": lambda image: image.rotate(
        37, Image.Resampling.BICUBIC, fillcolor=image.getpixel((3, 3))
    ),
}


def steadiness(folder: Path) -> Iterator[list[object]]:
    patterns = (
        "stork_a/images/*",
        "stork/**/*_0_*.jpg",
        "kromp/Images/*",
        "cell_counts/microscope/*",
    )
    images, plain = (
        [opened(path) for pattern in patterns for path in sorted(DATA.glob(pattern))],
        None,
    )
    (folder := folder / "changed").mkdir()
    for name, change in CHANGES.items():
        for number, image in enumerate(images):
            change(image).save(folder / f"x{number}.jpg", quality=70 if "JPEG" in name else 95)
        scores = embryo_core.score(folder).set_index("embryo_id")["score"]
        plain = scores if plain is None else plain
        yield [
            name,
            int(scores.count()),
            f"{scores.corr(plain, 'spearman'):.3f}",
            f"{(scores - plain).abs().mean():.3f}",
        ]


def travel(folder: Path) -> Iterator[list[object]]:
    stork = read_batch([DATA / "stork"]).embryos
    settings = Settings(name="stork-only", target="quality")
    own = trainer.train(select(stork, settings), settings, None, TrainingProgress())
    registry.add(Workspace(), own.card, own.heads)
    sheet = (
        pd.read_excel(DATA / "stork_a/test-samples.xlsx", header=1)
        .dropna(subset="Image")
        .set_index("Image")
    )
    scores = embryo_core.score(DATA / "stork_a/images", model="stork-only")
    theirs = sheet["Blastocyst Score"][scores["embryo_id"] + ".jpg"].to_numpy()
    yield [
        "Trained on STORK alone: Spearman with STORK-A's Blastocyst Score, turned",
        len(scores),
        -scores["score"].corr(pd.Series(theirs), "spearman"),
    ]
    grades = pd.read_csv(DATA / "bovine/labels.csv", dtype=str).set_index("image")["grade_modal"]
    scores = embryo_core.score(DATA / "bovine/images").assign(
        grade=lambda own: grades[own["embryo_id"] + ".jpg"].to_numpy()
    )
    scores = scores[scores["grade"].isin(["1", "3"])].dropna(subset="score")
    yield [
        "Human starter on bovine microscope pictures: AUC, grade 1 against 3",
        len(scores),
        roc_auc((scores["grade"] == "1").to_numpy(), scores["score"].to_numpy()),
    ]
    scores = embryo_core.score([DATA / "kromp/Images", DATA / "cell_counts/microscope"])
    yield ["Human microscope pictures that get a score", len(scores), int(scores["score"].count())]

    frames, empties, early = [], [], []
    for embryo in read_batch([DATA / "nantes"], archive_tables=True).embryos:
        name, stages = embryo.key.embryo_id, frame_stages(embryo)
        for frame in embryo.time_lapse.frames[:: 1 if len(embryo.time_lapse.frames) < 20 else 10]:
            (empties if frame.number in EMPTY.get(name, ()) else frames).append(
                picture := Picture(frame.file)
            )
            early += [picture] * (
                name not in LAGGING and stages.get(frame.number, "").endswith(("pn", "_cell"))
            )
    looks = {
        look.picture: look
        for look in look_at([(picture, ["dinov2"]) for picture in frames + empties])
    }
    yield [
        "Nantes frames with an embryo that are accepted",
        len(frames),
        sum(not looks[p].refusal for p in frames),
    ]
    yield [
        "Nantes empty wells that are refused",
        len(empties),
        sum(bool(looks[p].refusal) for p in empties),
    ]
    yield [
        "Nantes cleavage-stage frames that are flagged as early",
        len(early),
        sum(looks[p].looks_early for p in early),
    ]


def events(folder: Path) -> Iterator[list[object]]:
    from embryo_core.intake.media.time_lapses import Clock

    settings = Settings(recipe="stages", name="without-it")
    own = trainer.train_on(*stage_data.gather(DATA, without="AA83-7"), settings, TrainingProgress())
    registry.add(Workspace(), own.card, own.heads)
    frames = DATA / "nantes/embryo_dataset/AA83-7"
    video = write_video(
        folder / "lossy.mp4", (decode(path.read_bytes()) for path in frames_of(frames))
    )
    clock = Clock(DATA / "nantes/embryo_dataset_time_elapsed/AA83-7_timeElapsed.csv")
    published = {"tPNf": 23.4, "t2": 25.7, "t4": 45.7}
    for model in ("human-stages", "without-it"):
        for name, path in (("frames", frames), ("H.264 video", video)):
            recording = batch_work.events_in_paths([path], clock, model)[0][0].time_lapse
            found = {
                event: recording.hours_at(own.frame) for event, own in recording.events.items()
            }
            yield [
                model,
                name,
                *(
                    f"{found[e] - at:+.1f}" if e in found else "missed"
                    for e, at in published.items()
                ),
            ]


def coverage() -> Iterator[list[object]]:
    """How often the 95% interval includes 0.5 when the labels are noise."""
    from embryo_core.evaluation.auc import auc_interval
    from tests.training.test_validation import FAST, cases

    covered = []
    for seed in range(100):
        own = cases({"blastocyst": 0}, 120, 2, seed)
        scores = cross_validate(own, FAST, TrainingProgress())["blastocyst"].pooled(len(own))
        intervals = (
            auc_interval(own.labels, scores, own.patients, widened) for widened in (False, True)
        )
        covered.append([low <= 0.5 <= high for low, high in intervals])
    yield np.sum(covered, 0).tolist()


def main() -> None:
    with scratch() as folder, warnings.catch_warnings(action="ignore"):
        table(["Change", "Scored", "Spearman", "Mean change in score"], steadiness(folder))
        table(["Check", "n", "Result"], travel(folder))
        table(["Stage model", "Input", "tPNf, h", "t2, h", "t4, h"], events(folder))
        table(["Of 100: plain bootstrap", "widened"], coverage())
