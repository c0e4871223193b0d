"""Find the embryo in a picture.

It is first sought as the disc richest in the texture of cells, and failing that as something
round. Each such disc is then fitted to its outline, and the outlines are put in order.

Released models were trained on these circles. To find others, add a locator to `preprocessing`.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from embryo_core.common.arrays import Array
from embryo_core.imaging.outline_fit import COARSE, NEUTRAL_FILLING, fit_outline
from embryo_core.imaging.texture import (
    Disc,
    Slopes,
    rich_level,
    richest_disc,
    richest_patch,
    richness_of,
    texture_of,
)

# Pictures are worked on in parallel, so OpenCV's own threads would only compete.
cv2.setNumThreads(1)

# A picture is searched with as many pixels as a square of this side.
SEARCH_SIDE = 144
SHORTEST_COARSE_SIDE = 4

# The clarity of an outline that can be trusted, and that under which it is no guide at all.
CLEAR_OUTLINE = 0.46
FAINT_OUTLINE = 0.4
# Only clarity above this speaks for an embryo, but no outline is ruled out.
WORTHLESS_CLARITY = 0.2
LEAST_WORTH = 0.02

MOST_TEXTURED_DISCS = 3
# Once an outline is clear, the search goes on only while a patch this rich is left.
RICH_ENOUGH_TO_GO_ON = 0.75
# A disc that has been tried is wiped out of the texture, with so many coarse pixels around it.
WIPED_MARGIN = 2
# A round thing within so many radii of an embryo's centre is one of its cells.
CELL_REACH = 0.7


@dataclass(frozen=True)
class Circle:
    """An embryo's outline, in fractions of the picture's width, so that it suits any scale."""

    x: float
    y: float
    radius: float
    clarity: float = 1.0
    """How fully edges follow the circle: about 0.3 by chance, above 0.45 for most embryos."""


def locate(grey: Array) -> list[Circle]:
    """What may be embryos in a [height, width] picture, likeliest first.

    Even an empty picture gives one circle.

    >>> picture = cv2.circle(np.full((300, 300), 180, np.uint8), (120, 180), 60, 90, 2)
    >>> found = locate(picture)[0]
    >>> round(found.x, 1), round(found.y, 1), round(found.radius, 1)
    (0.4, 0.6, 0.2)
    """
    return search_in(grey).likeliest_first()


def search_in(grey: Array) -> "Search":
    """All the work of `locate`, with the maps that it made on the way."""
    search = Search(grey)
    search.try_textured_discs()
    if search.likeliest_first()[0].clarity < CLEAR_OUTLINE:
        search.try_roundest_disc()
    return search


def shrink(pixels: Array, width: int, height: int) -> Array:
    """Resize by averaging, which neither aliases nor depends on the picture's orientation."""
    # Halving has a fast path.
    while pixels.shape[1] >= 3 * width and pixels.shape[0] % 2 == pixels.shape[1] % 2 == 0:
        pixels = cv2.resize(pixels, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    return cv2.resize(pixels, (width, height), interpolation=cv2.INTER_AREA)


class Search:
    """The maps of one picture, and the outlines that have been found on them."""

    def __init__(self, grey: Array) -> None:
        self.aspect = grey.shape[0] / grey.shape[1]
        self.small = _small_and_evenly_lit(grey)
        self.height, self.width = self.small.shape
        slopes = Slopes(cv2.Scharr(self.small, -1, 1, 0), cv2.Scharr(self.small, -1, 0, 1))
        # A membrane is a thin line, and a rim is a broad slope.
        self.membranes = Slopes(*(slope - cv2.blur(slope, (5, 5)) for slope in slopes))
        self.texture = shrink(texture_of(slopes), self.width // COARSE, self.height // COARSE)
        self.level = rich_level(self.texture)
        self.richness = richness_of(self.texture, self.level)
        self.likelihoods: dict[Circle, float] = {}

    def likeliest_first(self) -> list[Circle]:
        return sorted(self.likelihoods, key=self.likelihoods.__getitem__, reverse=True)

    def try_textured_discs(self) -> None:
        """Try the richest disc, then the richest of what is left, and so on."""
        texture = self.texture
        level = self.level
        richness = self.richness
        for _ in range(MOST_TEXTURED_DISCS):
            disc = richest_disc(richness)
            self._try(_in_fine_pixels(disc), richness)

            wiped = disc._replace(radius=disc.radius + WIPED_MARGIN)
            texture = texture * (1 - wiped.mask(texture.shape))
            has_clear_outline = any(circle.clarity >= CLEAR_OUTLINE for circle in self.likelihoods)
            if not has_clear_outline:
                # What was wiped may have been debris, and have set the level too high.
                level = rich_level(texture)
            richness = richness_of(texture, level)
            if has_clear_outline and richest_patch(richness) < RICH_ENOUGH_TO_GO_ON:
                return

    def try_roundest_disc(self) -> None:
        """A zygote has hardly any texture, but is very round."""
        disc = _roundest_disc(self.small)
        if disc is None:
            return
        best = self.likeliest_first()[0]
        distance = np.hypot(disc.x / self.width - best.x, disc.y / self.width - best.y)
        is_cell_of_best = distance <= CELL_REACH * best.radius and best.clarity >= FAINT_OUTLINE
        if not is_cell_of_best:
            # Its lack of texture must not count against it.
            self._try(disc, np.maximum(self.richness, NEUTRAL_FILLING))

    def _try(self, rough: Disc, richness: Array) -> None:
        """Fit a disc to its outline, and note how likely that is to be an embryo's."""
        closer = fit_outline(self.membranes, richness, rough).disc
        disc, clarity = fit_outline(self.membranes, richness, closer)
        circle = Circle(
            x=(disc.x + 0.5) / self.width,
            y=(disc.y + 0.5) / self.height * self.aspect,
            radius=disc.radius / self.width,
            clarity=clarity,
        )
        coarse = Disc(disc.x / COARSE, disc.y / COARSE, disc.radius / COARSE)
        filled = cv2.mean(self.richness, coarse.mask(self.richness.shape))[0]
        roundness = max(clarity - WORTHLESS_CLARITY, LEAST_WORTH)
        # A bubble is rounder than the embryo but small, and the well is rounder but empty.
        self.likelihoods[circle] = roundness * np.sqrt(disc.radius) * filled**2


def _small_and_evenly_lit(grey: Array) -> Array:
    """The picture at the size of the search. Its sides are whole numbers of coarse pixels."""
    scale = SEARCH_SIDE / np.sqrt(grey.size)
    height, width = (
        COARSE * max(round(side * scale / COARSE), SHORTEST_COARSE_SIDE) for side in grey.shape
    )
    small = shrink(grey, width, height).astype(np.float32)
    # The logarithm evens out lighting, and the offset keeps noise in dark corners down.
    offset = np.float32(0.5 * small.mean() + 1)
    return cv2.GaussianBlur(cv2.log(small + offset), (5, 5), 0.6)


def _in_fine_pixels(coarse: Disc) -> Disc:
    middle = COARSE // 2
    return Disc(coarse.x * COARSE + middle, coarse.y * COARSE + middle, coarse.radius * COARSE)


def fine_detail(small: Array) -> Array:
    """A search's small picture as the Hough transform takes it: 8 bits, at a set contrast."""
    detail = small - cv2.blur(small, (9, 9))
    return np.asarray(np.clip(128 + 40 * detail / (detail.std() + 1e-6), 0, 255), np.uint8)


def _roundest_disc(small: Array) -> Disc | None:
    """The roundest outline that is too small to be the well, by the Hough transform."""
    side = min(small.shape)
    circles = cv2.HoughCircles(
        fine_detail(small),
        cv2.HOUGH_GRADIENT_ALT,
        dp=1,
        minDist=side / 4,
        param1=200,  # The slope that makes an edge.
        param2=0.7,  # How perfect a circle must be.
        minRadius=side // 9,
        maxRadius=side * 3 // 10,
    )
    if circles is None:
        return None
    return Disc(*circles.reshape(-1, 3)[0].tolist())
