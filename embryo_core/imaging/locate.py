"""Find the embryo in a picture.

Cells give edges in every direction, while a well's rim and grooves run one way. So the
embryo is first found as the disc richest in such texture, and then fitted to its outline.
"""

from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from embryo_core.common.arrays import Array

# Pictures are worked on in parallel, so OpenCV's own threads would only compete.
cv2.setNumThreads(1)

SEARCH_SIDE = 144
COARSE = 3
CLEAR_OUTLINE = 0.46
ATTEMPTS = 3

# The outline is sought along rays, in steps of STEP radii; its centre may move SHIFT steps.
STEP, SHIFT = 0.025, 8
ANGLES = np.linspace(0, 2 * np.pi, 48, endpoint=False, dtype=np.float32)
COS, SIN = np.cos(ANGLES)[:, None], np.sin(ANGLES)[:, None]
RAY = np.arange(22, 67, dtype=np.float32) * STEP
RADII = RAY[SHIFT:-SHIFT]
MOVES = np.argwhere(np.hypot(*np.mgrid[-SHIFT : SHIFT + 1, -SHIFT : SHIFT + 1]) <= SHIFT) - SHIFT
MOVE_ALONG_RAY = np.rint(MOVES @ np.hstack([COS, SIN]).T).astype(int) + SHIFT
WINDOW_OF_RAY = (MOVE_ALONG_RAY + np.arange(len(ANGLES)) * (2 * SHIFT + 1)).T.copy()
MOVE_COST = 0.25 * (np.log(RADII) ** 2 + ((MOVES * STEP) ** 2).sum(1, keepdims=True))


@dataclass(frozen=True)
class Circle:
    """An embryo's outline, in fractions of the picture's width, so that it suits any scale."""

    x: float
    y: float
    radius: float
    outline: float = 1.0
    """How fully edges follow the circle: about 0.3 by chance, above 0.45 for most embryos."""


def locate(grey: Array) -> list[Circle]:
    """Return what may be embryos, likeliest first. Even an empty picture gives one circle."""
    scale = SEARCH_SIDE / np.sqrt(grey.size)
    height, width = (COARSE * max(round(side * scale / COARSE), 4) for side in grey.shape)
    small: Array = shrink(grey, width, height).astype(np.float32)
    # The logarithm evens out lighting; the offset keeps noise in dark corners down.
    small = cv2.GaussianBlur(cv2.log(small + np.float32(0.5 * small.mean() + 1)), (5, 5), 0.6)
    slopes = cv2.Scharr(small, -1, 1, 0), cv2.Scharr(small, -1, 0, 1)
    texture = shrink(_texture(*slopes), width // COARSE, height // COARSE)
    # A membrane is a thin line, and a rim is a broad slope.
    across, down = (slope - cv2.blur(slope, (5, 5)) for slope in slopes)

    level = _level(texture)
    first_rich = np.minimum(texture / level, 1)
    likelihood: dict[Circle, float] = {}

    def consider(rich: Array, x: float, y: float, radius: float) -> None:
        for _ in range(2):
            x, y, radius, outline = _fit_outline(across, down, rich, x, y, radius)
        filled = cv2.mean(first_rich, _disc(first_rich, x / COARSE, y / COARSE, radius / COARSE))[0]
        circle = Circle(
            (x + 0.5) / width, (y + 0.5) / height * _aspect(grey), radius / width, outline
        )
        # A bubble is rounder than the embryo but small, and the well is rounder but empty.
        likelihood[circle] = max(outline - 0.2, 0.02) * np.sqrt(radius) * filled**2

    for _ in range(ATTEMPTS):
        settled = any(circle.outline >= CLEAR_OUTLINE for circle in likelihood)
        if likelihood and not settled:
            # Debris may have set the level, and has been wiped by now.
            level = _level(texture)
        rich = np.minimum(texture / level, 1)
        if settled and cv2.blur(rich, (7, 7)).max() < 0.75:
            break
        x, y, radius = _richest_disc(rich)
        consider(rich, x * COARSE + 1, y * COARSE + 1, radius * COARSE)
        texture = texture * (1 - _disc(texture, x, y, radius + 2))
    best = max(likelihood, key=likelihood.__getitem__)
    # A zygote has hardly any texture, but is very round. So is one cell of an embryo already found.
    for x, y, radius in _round_things(small) if best.outline < CLEAR_OUTLINE else ():
        if (
            np.hypot(x / width - best.x, y / width - best.y) > 0.7 * best.radius
            or best.outline < 0.4
        ):
            consider(np.maximum(first_rich, 0.55), x, y, radius)
    return sorted(likelihood, key=likelihood.__getitem__, reverse=True)


def _disc(like: Array, x: float, y: float, radius: float) -> Array:
    return cv2.circle(np.zeros(like.shape, np.uint8), (round(x), round(y)), round(radius), 1, -1)


def _round_things(small: Array) -> list[list[float]]:
    """The roundest outline that is too small to be the well."""
    detail = small - cv2.blur(small, (9, 9))
    pixels = np.clip(128 + 40 * detail / (detail.std() + 1e-6), 0, 255).astype(np.uint8)
    side = min(small.shape)
    circles = cv2.HoughCircles(
        pixels,
        cv2.HOUGH_GRADIENT_ALT,
        1,
        side / 4,
        param1=200,
        param2=0.7,
        minRadius=side // 9,
        maxRadius=side * 3 // 10,
    )
    return [] if circles is None else circles.reshape(-1, 3)[:1].tolist()


def _level(texture: Array) -> float:
    """The texture that counts as rich. Text is burned in near the edge, so that hardly counts."""
    top, left = (side // 6 for side in texture.shape)
    middle = texture[top : len(texture) - top, left : texture.shape[1] - left]
    peaks = (float(cv2.blur(part, (7, 7)).max()) for part in (middle, 0.1 * texture))
    return 0.5 * max(peaks) + 1e-6


def _aspect(pixels: Array) -> float:
    return float(pixels.shape[0] / pixels.shape[1])


def shrink(pixels: Array, width: int, height: int) -> Array:
    """Resize by averaging, which neither aliases nor depends on the picture's orientation."""
    # Halving has a fast path.
    while pixels.shape[1] >= 3 * width and not (pixels.shape[0] % 2 or pixels.shape[1] % 2):
        pixels = cv2.resize(pixels, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    return cv2.resize(pixels, (width, height), interpolation=cv2.INTER_AREA)


def _texture(across: Array, down: Array) -> Array:
    """The weaker axis of the structure tensor, damped where edges run one way."""
    xx, yy, xy = (
        cv2.GaussianBlur(product, (9, 9), 1.8)
        for product in (across * across, down * down, across * down)
    )
    total = xx + yy
    evenness = np.maximum(total - cv2.magnitude(xx - yy, 2 * xy), 0)
    return np.asarray(evenness / np.sqrt(total + 1e-9))


@cache
def _discs(shape: tuple[int, int]) -> tuple[Array, list[Array]]:
    """Radii to try, and each one's spectrum on a canvas wide enough not to wrap."""
    radii = np.geomspace(2.5, 0.55 * min(shape), 13)
    sides = [cv2.getOptimalDFTSize(side + int(radii[-1]) + 1) for side in shape]
    y, x = (np.fft.fftfreq(side, 1 / side) for side in sides)
    distance = np.hypot(y[:, None], x)
    return radii, [cv2.dft(np.clip(r + 0.5 - distance, 0, 1).astype(np.float32)) for r in radii]


def _richest_disc(rich: Array) -> tuple[float, float, float]:
    height, width = rich.shape
    radii, spectra = _discs((height, width))
    # Reaching past the picture's edge costs a little: the embryo may be cut by it.
    canvas = np.full(spectra[0].shape, -0.15, np.float32)
    canvas[:height, :width] = rich - 0.5
    spectrum = cv2.dft(canvas)
    gains = np.stack([cv2.idft(cv2.mulSpectrums(spectrum, disc, 0)) for disc in spectra])
    gains = gains[:, :height, :width]
    size, y, x = np.unravel_index(gains.argmax(), gains.shape)
    return float(x), float(y), float(radii[size])


def _fit_outline(
    across: Array, down: Array, rich: Array, x: float, y: float, radius: float
) -> tuple[float, float, float, float]:
    xs, ys = x + radius * RAY * COS, y + radius * RAY * SIN
    dx, dy = (cv2.remap(slope, xs, ys, cv2.INTER_LINEAR) for slope in (across, down))
    outward, sideways = np.abs(dx * COS + dy * SIN), np.abs(dy * COS - dx * SIN)
    edge = cv2.blur(np.maximum(outward - 0.7 * sideways, 0), (3, 1))
    edge /= edge + 1.5 * edge[:, : len(RAY) // 2].mean() + 1e-6
    # Smooth medium inside a circle counts against it: that one is the well.
    filled = cv2.remap(rich, (xs - 1) / COARSE, (ys - 1) / COARSE, cv2.INTER_LINEAR)
    evidence = edge + np.float32(0.035) * np.cumsum(filled - 0.55, axis=1)
    windows = np.lib.stride_tricks.sliding_window_view(evidence, len(RADII), axis=1)
    merit = windows.reshape(-1, len(RADII)).take(WINDOW_OF_RAY, 0).sum(0) / len(ANGLES) - MOVE_COST
    move, size = divmod(int(merit.argmax()), len(RADII))
    outline = float(edge[np.arange(len(ANGLES)), MOVE_ALONG_RAY[move] + size].mean())
    # A soft maximum moves smoothly when the picture is saved again.
    weight = np.exp((merit - merit.max()) / 0.012)
    weight /= weight.sum()
    move_x, move_y = radius * STEP * (weight.sum(1) @ MOVES)
    return x + float(move_x), y + float(move_y), radius * float(weight.sum(0) @ RADII), outline
