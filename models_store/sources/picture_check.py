"""Fit the check that tells an embryo from other things, and a blastocyst from earlier stages.

It learns from permissively licensed pictures only, since every score passes through it. The
Nantes frames and the Kromp pictures are kept out, to test it on.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from importlib.resources import files
from pathlib import Path

import cv2
import numpy as np
from sklearn.linear_model import LogisticRegression

from embryo_core.common.arrays import Array
from embryo_core.common.parallel import in_parallel
from embryo_core.imaging import crop
from embryo_core.imaging.locate import Circle, locate
from embryo_core.intake.media.pictures import decode
from embryo_core.models.encoders import ENCODERS, LocatedEmbryo
from embryo_core.models.picture_check import CHECKED_BACKBONES
from embryo_core.simulation.clinic import past_transfers

# Each source's files, whether it shows blastocysts, and how many variants to draw from it.
SOURCES = {
    "stork*/**/*.jpg": (True, 300),
    "bovine/images/*.jpg": (True, 200),
    "cell_counts/*/[2-8]*": (False, 300),
    "cell_counts/*/1*": (False, 100),
    "hour_stamp/*.JPG": (False, 60),
}
# scikit-image's sample photographs, all public domain or CC0. Coins are the hardest case.
PHOTOGRAPHS = (
    "astronaut brick camera chelsea coffee coins coins coins coins coins grass gravel horse ihc"
    " moon retina rocket text"
)
# A picture must be at least this like one kind of embryo picture, by cosine.
LEAST_LIKENESS = {"dinov2": 0.5, "mobilenetv2": 0.45}
Rng = np.random.Generator


def _other_optics(grey: Array, circle: Circle, rng: Rng) -> LocatedEmbryo:
    """The embryo as another microscope, or a careless crop, might have shown it."""
    circle = replace(circle, radius=circle.radius * rng.uniform(0.9, 1.2))
    if rng.random() < 0.5:
        margin = rng.uniform(0.95, 1.4)
        grey = crop.cut(grey, circle, int(rng.integers(110, 300)), margin)
        circle = Circle(rng.normal(0.5, 0.04), rng.normal(0.5, 0.04), 0.5 / margin)
    unit = circle.radius * grey.shape[1] / 60
    pixels: Array = grey.astype(np.float32)
    soft = cv2.GaussianBlur(pixels, (0, 0), unit * rng.uniform(0.3, 2))
    pixels = soft if rng.random() < 0.3 else pixels + rng.uniform(0, 2.5) * (pixels - soft)
    noise = cv2.GaussianBlur(rng.standard_normal(pixels.shape, np.float32), (0, 0), unit * 0.5)
    pixels += noise / noise.std() * crop.cut(pixels, circle, 32, 0.7).std() * rng.uniform(0, 0.4)
    return LocatedEmbryo(b"", np.ascontiguousarray(pixels), circle)


def _emptied(grey: Array, circle: Circle, rng: Rng) -> Array:
    """The well or field without its embryo."""
    small = cv2.resize(
        grey, (160, round(160 * len(grey) / grey.shape[1])), interpolation=cv2.INTER_AREA
    )
    hole = cv2.circle(
        np.zeros_like(small),
        (round(circle.x * 160), round(circle.y * 160)),
        round(circle.radius * 205),
        1,
        -1,
    )
    filled = cv2.GaussianBlur(cv2.inpaint(small, hole, 5, cv2.INPAINT_TELEA), (0, 0), 5)
    weight = cv2.resize(cv2.GaussianBlur(hole.astype(np.float32), (0, 0), 2), grey.shape[::-1])
    plain = cv2.resize(filled, grey.shape[::-1]) + rng.normal(0, rng.uniform(0.5, 3), grey.shape)
    return np.asarray(np.clip(grey * (1 - weight) + plain * weight, 0, 255), np.uint8)


def _drawing(rng: Rng) -> Array:
    """Text, boxes and circles as on a screen, or blotches as of noise."""
    if rng.random() < 0.3:
        noise = cv2.GaussianBlur(
            rng.standard_normal((400, 400), np.float32), (0, 0), rng.uniform(0.4, 9)
        )
        if rng.random() < 0.5:
            noise = noise * cv2.circle(
                np.zeros_like(noise), (200, 200), int(rng.integers(70, 180)), 1, -1
            )
        return np.asarray(np.clip(128 + 35 * noise / noise.std(), 0, 255), np.uint8)
    page = np.full((400, 560), rng.choice([30, 128, 235, 255]), np.uint8)
    for _ in range(int(rng.integers(2, 40))):
        x, y, size, shade = (int(rng.integers(top)) for top in (520, 400, 140, 256))
        kind, width = rng.integers(4), int(rng.choice([-1, 1, 3]))
        if kind == 0:
            cv2.rectangle(page, (x, y), (x + size, y + size // 2), shade, width)
        elif kind == 1:
            cv2.circle(page, (x, y), size, shade, width, cv2.LINE_AA)
        else:
            text = bytes(rng.integers(48, 123, 30, np.uint8)).decode()
            cv2.putText(
                page, text, (x // 3, y), cv2.FONT_HERSHEY_SIMPLEX, rng.uniform(0.3, 1), shade
            )
    return page


def _other_things(embryos: list[tuple[Array, Circle]], rng: Rng) -> Iterator[Array]:
    folder = Path(str(files("skimage") / "data"))
    for name in PHOTOGRAPHS.split():
        photograph = decode(next(folder.glob(f"{name}.*")).read_bytes())
        yield photograph
        for _ in range(25):
            x, y = rng.uniform(0.3, 0.7, 2) * [1, len(photograph) / photograph.shape[1]]
            part = Circle(x, y, rng.uniform(0.15, 0.45))
            yield crop.cut(photograph, part, 320, 1)
    yield from (_drawing(rng) for _ in range(200))
    yield from (
        _emptied(*embryos[int(index)], rng) for index in rng.integers(len(embryos), size=150)
    )


def _embed(backbone: str, subject: LocatedEmbryo) -> Array:
    return ENCODERS[backbone].encode(subject, crop.SCORING_VIEWS)


def _with_offset(model: LogisticRegression) -> Array:
    return np.append(model.coef_[0], model.intercept_[0]).astype(np.float32)


def build(data: Path, store: Path) -> None:
    rng = np.random.default_rng(0)
    subjects, kinds, located = [], [], []
    for kind, (pattern, (_, count)) in enumerate(SOURCES.items()):
        paths = sorted(data.glob(pattern))
        for index in rng.integers(len(paths), size=count):
            grey = decode(paths[index].read_bytes())
            located.append((grey, locate(grey)[0]))
            subjects.append(_other_optics(*located[-1], rng))
            kinds.append(kind)
    # Drawn embryos count as embryos, so that the demo runs through this very check.
    drawn = [
        decode(picture.file.read())
        for embryo in past_transfers(16, seed=99)
        for picture in embryo.pictures
    ]
    subjects += [LocatedEmbryo(b"", grey, locate(grey)[0]) for grey in drawn]
    embryos = len(subjects)
    subjects += [
        LocatedEmbryo(b"", grey, locate(grey)[0]) for grey in _other_things(located[:500], rng)
    ]
    source = np.array(kinds + [-1] * (len(subjects) - len(kinds)))
    early = np.array([not blastocyst for blastocyst, _ in SOURCES.values()])[kinds]
    (store / "picture_check").mkdir(exist_ok=True)
    for name in CHECKED_BACKBONES:
        features = np.array([own.mean(0) for own in in_parallel(partial(_embed, name), subjects)])
        unit = features / np.linalg.norm(features, axis=1, keepdims=True)
        typical = np.array([unit[source == kind].mean(0) for kind in range(len(SOURCES))])
        typical /= np.linalg.norm(typical, axis=1, keepdims=True)

        def fit(x: Array, y: Array) -> LogisticRegression:
            return LogisticRegression(C=50, class_weight="balanced", max_iter=1000).fit(x, y)

        np.savez(
            store / "picture_check" / f"{name}.npz",
            embryo=_with_offset(fit(unit, np.arange(len(unit)) < embryos)),
            early=_with_offset(fit(unit[source >= 0], early)),
            typical=np.column_stack([typical, np.full(len(typical), -LEAST_LIKENESS[name])]).astype(
                np.float32
            ),
        )
