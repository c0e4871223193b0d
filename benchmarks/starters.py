"""How the starter models do on pictures that they did not learn from."""

import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from PIL import Image, ImageDraw, ImageEnhance, ImageOps

import embryo_core
from benchmarks import day_one
from benchmarks.harness import BOVINE_LABELS, BOVINE_PICTURES, DATA, Row, scratch, table
from embryo_core.evaluation.auc import CHANCE, auc_interval, roc_auc
from embryo_core.intake.batches import read_batch
from embryo_core.intake.media.clocks import Clock
from embryo_core.models.active import ActiveModels
from embryo_core.models.bundle import Bundle
from embryo_core.models.encoders import DEFAULT_ENCODER
from embryo_core.records.embryo import Picture
from embryo_core.records.roles import OWNER
from embryo_core.records.words import Moment, Slot
from embryo_core.scoring.analysis import PictureRequest, analyse
from embryo_core.services import registry, time_lapses
from embryo_core.storage.workspace import Workspace
from embryo_core.training import trainer
from embryo_core.training.progress import TrainingProgress
from embryo_core.training.validation import cross_validate
from models_store.sources import stage_data
from models_store.sources.starters import stage_settings, train_stages
from tests.helpers import opened
from tests.time_lapse import perturbed

HUMAN_STILLS = (
    "stork_a/images/*",
    "stork/**/*_0_*.jpg",
    "kromp/Images/*",
    "cell_counts/microscope/*",
)
AMBER = (1, 0.85, 0.65)

EMPTY_FRAMES = {"CF946-6": (300, 331), "MJ402-10": (472, 493, 498), "RS362-4": (319, 389, 403)}
# Of a recording with so many frames or more, only every so many are checked.
MANY_FRAMES = 20
FRAME_STEP = 10

JUDGED_EVENTS = ("tPNf", "t2", "t3", "t4", "t5", "t8", "tM", "tSB")
NOISE_TRIALS = 100


class Change(NamedTuple):
    """Something done to a picture that should not move its score."""

    name: str
    apply: Callable[[Image.Image], Image.Image]
    jpeg_quality: int = 95


class NantesFrames(NamedTuple):
    with_embryo: list[Picture]
    empty: list[Picture]


def _darkened(image: Image.Image) -> Image.Image:
    return ImageEnhance.Brightness(image).enhance(0.6)


def _tinted(image: Image.Image) -> Image.Image:
    return Image.fromarray((np.asarray(image) * AMBER).astype(np.uint8))


def _stamped(image: Image.Image) -> Image.Image:
    image = image.copy()
    stamp = "Patient 0123, well 6, 114.2 h"
    ImageDraw.Draw(image).text((6, 4), stamp, "white", font_size=image.height // 24)
    return image


def _tilted(image: Image.Image) -> Image.Image:
    return image.rotate(37, Image.Resampling.BICUBIC, fillcolor=image.getpixel((3, 3)))


# The others are compared with the first.
CHANGES = (
    Change("none", lambda image: image),
    Change("quarter turn", lambda image: image.transpose(Image.Transpose.ROTATE_90)),
    Change("mirror", ImageOps.mirror),
    Change("40% darker, JPEG quality 70", _darkened, jpeg_quality=70),
    Change("amber tint", _tinted),
    Change("burned-in text", _stamped),
    Change("turn of 37°", _tilted),
)


def main() -> None:
    with scratch() as folder, warnings.catch_warnings(action="ignore"):
        table(["Change", "Scored", "Spearman", "Mean change in score"], steadiness(folder))
        table(["Check", "n", "Result"], travel())
        day_one.main(folder)
        pictures = stage_data.gather(DATA)
        table(["Pictures", "n", "Stage right"], stage_accuracy(pictures))
        table(["Recording", "Export", *JUDGED_EVENTS], event_errors(folder, pictures))
        table(["Of 100: plain bootstrap", "widened"], [coverage()])


def steadiness(folder: Path) -> Iterator[Row]:
    """How far each change moves the default scores."""
    images = [opened(path) for pattern in HUMAN_STILLS for path in sorted(DATA.glob(pattern))]
    changed = folder / "changed"
    changed.mkdir()
    unchanged = None
    for change in CHANGES:
        for number, image in enumerate(images):
            change.apply(image).save(changed / f"x{number}.jpg", quality=change.jpeg_quality)
        scores = embryo_core.score(changed).set_index("embryo_id")["score"]
        if unchanged is None:
            unchanged = scores
        yield [
            change.name,
            int(scores.count()),
            f"{scores.corr(unchanged, 'spearman'):.3f}",
            f"{(scores - unchanged).abs().mean():.3f}",
        ]


def travel() -> Iterator[Row]:
    """How models and the picture check do on other labs' pictures."""
    yield _human_starter_on_cattle()
    scores = embryo_core.score([DATA / "kromp/Images", DATA / "cell_counts/microscope"])
    yield ["Human microscope pictures that get a score", len(scores), int(scores["score"].count())]
    yield from _picture_check_on_nantes()


def stage_accuracy(pictures: stage_data.StageData) -> Iterator[Row]:
    """Out of fold. The card's figure counts real, generated and drawn pictures together."""
    cases = pictures.cases
    validated = cross_validate(cases, stage_settings("folds"), TrainingProgress())
    called = np.zeros(len(cases), int)
    for fold in validated[Slot.STAGE].out_of_fold.folds:
        called[fold.rows] = fold.outputs.argmax(1)
    is_right = called == cases.class_numbers[Slot.STAGE]
    names = np.array([embryo.key.embryo_id for embryo in pictures.selection.embryos])
    is_generated = np.char.startswith(names[cases.patients], stage_data.GENERATED)
    is_real = ~is_generated & ~np.char.startswith(names[cases.patients], stage_data.DRAWN)
    for kind, rows in (("real", is_real), ("generated", is_generated)):
        yield [kind, int(rows.sum()), float(is_right[rows].mean())]


def event_errors(folder: Path, pictures: stage_data.StageData) -> Iterator[Row]:
    """Detected less marked hours, by a stage model that never saw the embryo."""
    for embryo in perturbed.EVENT_FRAMES:
        stage_model = _stored(train_stages(pictures.without(embryo), f"without-{embryo.lower()}"))
        original, marked = perturbed.film_of(DATA, embryo)
        for number, export in enumerate(perturbed.EXPORTS):
            film = export.change(original)
            path, times = perturbed.write(film, folder / f"{embryo}-{number}", export.codec)
            found = _event_frames(stage_model, path, times if export.has_clock else None)
            hours = {name: list(film)[frame - 1] for name, frame in found.items()}
            yield [embryo, export.name, *(_error(name, hours, marked) for name in JUDGED_EVENTS)]


def coverage(trials: int = NOISE_TRIALS) -> Row:
    """How often the 95% interval includes 0.5 when the labels are noise: plain, and widened."""
    from tests.training.made_up import FAST, embedded_cases

    covered = {False: 0, True: 0}
    for seed in range(trials):
        cases = embedded_cases({Moment.BLASTOCYST: 0}, patients=120, copies=2, seed=seed)
        validated = cross_validate(cases, FAST, TrainingProgress())
        scores = validated[Slot.BLASTOCYST].out_of_fold.scores()
        for is_widened in covered:
            low, high = auc_interval(cases.labels, scores, cases.patients, out_of_fold=is_widened)
            if low <= CHANCE <= high:
                covered[is_widened] += 1
    return list(covered.values())


def _stored(trained: trainer.Trained) -> Bundle:
    with Workspace.at_home() as workspace:
        return registry.add(workspace, OWNER, trained.contents)


def _human_starter_on_cattle() -> Row:
    grades = pd.read_csv(BOVINE_LABELS, dtype=str).set_index("image")["grade_modal"]
    ranking = embryo_core.score(BOVINE_PICTURES)
    ranking["grade"] = grades[ranking["embryo_id"] + ".jpg"].to_numpy()
    judged = ranking[ranking["grade"].isin(["1", "3"])].dropna(subset="score")
    return [
        "Human starter on bovine microscope pictures: AUC, grade 1 against 3",
        len(judged),
        roc_auc((judged["grade"] == "1").to_numpy(), judged["score"].to_numpy()),
    ]


def _picture_check_on_nantes() -> Iterator[Row]:
    frames = _nantes_frames()
    requests = [
        PictureRequest(frame, [DEFAULT_ENCODER]) for frame in frames.with_embryo + frames.empty
    ]
    analyses = {analysis.picture: analysis for analysis in analyse(requests)}
    accepted = sum(analyses[frame].is_usable for frame in frames.with_embryo)
    refused = sum(not analyses[frame].is_usable for frame in frames.empty)
    yield ["Nantes frames with an embryo that are accepted", len(frames.with_embryo), accepted]
    yield ["Nantes empty wells that are refused", len(frames.empty), refused]


def _nantes_frames() -> NantesFrames:
    found = NantesFrames([], [])
    for embryo in read_batch([DATA / "nantes"], archive_tables=True).embryos:
        name = embryo.key.embryo_id
        frames = embryo.time_lapse.frames if embryo.time_lapse else []
        if len(frames) >= MANY_FRAMES:
            frames = frames[::FRAME_STEP]
        for frame in frames:
            picture = Picture(frame.middle.original.file)
            if frame.number in EMPTY_FRAMES.get(name, ()):
                found.empty.append(picture)
            else:
                found.with_embryo.append(picture)
    return found


def _event_frames(stage_model: Bundle, path: Path, times: Path | None) -> dict[str, int]:
    models = ActiveModels.of([stage_model])
    (embryo,) = time_lapses.events_in_files(models, [path], Clock.of(times)).embryos
    return {name: event.frames[0] for name, event in embryo.events.items() if event.frames}


def _error(event: str, found: dict[str, float], marked: dict[str, float]) -> str:
    if event not in marked:
        return ""
    return f"{found[event] - marked[event]:+.1f}" if event in found else "missed"
