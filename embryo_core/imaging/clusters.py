"""Tell whether a picture holds more than one embryo.

Embryos that lie apart are each found by `locate`. A tight cluster looks to it like one patch of
texture, so it outlines the whole cluster, or only one of its embryos. Such a picture is searched
again, for every round outline. Those of embryos lie clear of each other, each in its own zona,
while the lobes of a hatching blastocyst overlap, and cells do so or share one zona.
"""

from itertools import combinations
from math import hypot

import cv2

from embryo_core.imaging.locate import CLEAR_OUTLINE, Circle, Search, fine_detail
from embryo_core.imaging.outline_fit import COARSE, COS, SIN, Fit, fit_outline
from embryo_core.imaging.texture import Disc

# The distance of two centres, as a share of the sum of the radii: two embryos are APART, and
# the outlines of cells are OVERLAPPING.
APART = 0.98
OVERLAPPING = 0.8
# The smaller of two embryos has at least this share of the other's radius.
LIKE_SIZE = 0.6

# The second search takes as long as the first, so it needs texture outside the likeliest outline:
# a patch this rich, or less if that outline is doubtful and may be the whole cluster's.
RICH_OUTSIDE = 0.65
DOUBTFUL_OUTLINE = 0.44
RICH_OUTSIDE_DOUBTFUL = 0.35
SMALLEST_PATCH = 3
# An outline this faint is followed by the second search in any case.
CHANCE_OUTLINE = 0.39

# In pixels of the search.
SMALLEST_RADIUS = 7
NEAREST_CENTRES = 12
MOST_ROUND_DISCS = 6
# For the Hough transform: the slope that makes an edge, and how perfect a circle must be.
EDGE_SLOPE = 150
EMBRYO_ROUNDNESS = 0.5
ZONA_ROUNDNESS = 0.7

# An embryo of a cluster has an outline this clear, around texture this rich. A bubble is empty.
LEAST_CLARITY = 0.41
LEAST_RICHNESS = 0.3
# In radii: the part of a disc that its own outline adds no texture to.
INTERIOR = 0.85
# A cell lies among others, so the texture at AROUND radii is this rich. Its embryo's zona has
# a radius of up to WIDEST_ZONA of the cell's, and passes within NEAREST_ZONA of its centre.
BURIED_RICHNESS = 0.38
AROUND = 1.25
WIDEST_ZONA = 4.5
NEAREST_ZONA = 1.8


def has_several_embryos(search: Search) -> bool:
    """Whether a finished search's picture shows a second embryo. The search is left as it is."""
    first, *others = [_as_fit(circle, search) for circle in search.likeliest_first()]
    if not others:
        # The search goes on for as long as it has a doubt, or any rich texture is left.
        return False
    for fit in others:
        if (
            fit.clarity >= CLEAR_OUTLINE
            and _are_two(first.disc, fit.disc)
            and _is_body(fit, search)
        ):
            return True
    return _may_be_cluster(search, first) and _is_cluster(search, first)


def _may_be_cluster(search: Search, first: Fit) -> bool:
    if first.clarity < CHANCE_OUTLINE:
        return True
    disc = _in_coarse_pixels(first.disc)
    with_zona = disc._replace(radius=disc.radius + 1)
    outside = search.richness * (1 - with_zona.mask(search.richness.shape))
    side = max(round(disc.radius), SMALLEST_PATCH)
    richest = cv2.blur(outside, (side, side), borderType=cv2.BORDER_CONSTANT).max()
    is_doubtful = first.clarity < DOUBTFUL_OUTLINE
    return bool(richest > (RICH_OUTSIDE_DOUBTFUL if is_doubtful else RICH_OUTSIDE))


def _is_cluster(search: Search, first: Fit) -> bool:
    fits = [fit_outline(search.membranes, search.richness, disc) for disc in _round_discs(search)]
    bodies = [fit for fit in fits if _is_body(fit, search)]
    wholes = [fit.disc for fit in (first, *bodies) if fit.clarity >= CLEAR_OUTLINE]
    discs = [fit.disc for fit in bodies if not any(_is_cell_of(fit.disc, of) for of in wholes)]
    embryos = [disc for disc in discs if not any(_do_cross(disc, other) for other in discs)]
    pairs = (pair for pair in combinations(embryos, 2) if _are_two(*pair))
    return any(not _are_cells_in_one_zona(pair, search) for pair in pairs)


def _are_cells_in_one_zona(pair: tuple[Disc, Disc], search: Search) -> bool:
    """A well is a ring around two discs as well, but leaves them room."""
    if all(_richness_around(disc, search) < BURIED_RICHNESS for disc in pair):
        return False
    radius = max(disc.radius for disc in pair)
    rings = _hough(search, ZONA_ROUNDNESS, 2 * radius, WIDEST_ZONA * radius)
    return any(_is_zona_of(pair, ring) for ring in rings)


def _is_zona_of(cells: tuple[Disc, Disc], ring: Disc) -> bool:
    """It holds both, and closely."""
    # In each cell's radii, from its centre to the ring.
    reaches = [(ring.radius - _distance(cell, ring)) / cell.radius for cell in cells]
    return OVERLAPPING < min(reaches) < NEAREST_ZONA


def _round_discs(search: Search) -> list[Disc]:
    """The roundest outlines of which two would fit in the picture."""
    largest = max(search.small.shape) / 4
    return _hough(search, EMBRYO_ROUNDNESS, SMALLEST_RADIUS, largest)[:MOST_ROUND_DISCS]


def _hough(search: Search, roundness: float, smallest: float, largest: float) -> list[Disc]:
    """Circles between two radii, the best first."""
    circles = cv2.HoughCircles(
        fine_detail(search.small),
        cv2.HOUGH_GRADIENT_ALT,
        dp=1,
        minDist=NEAREST_CENTRES,
        param1=EDGE_SLOPE,
        param2=roundness,
        minRadius=int(smallest),
        maxRadius=int(largest),
    )
    return [] if circles is None else [Disc(*each) for each in circles.reshape(-1, 3).tolist()]


def _richness_around(disc: Disc, search: Search) -> float:
    x, y, radius = _in_coarse_pixels(disc)
    xs, ys = x + AROUND * radius * COS, y + AROUND * radius * SIN
    return float(cv2.remap(search.richness, xs, ys, cv2.INTER_LINEAR).mean())


def _is_body(fit: Fit, search: Search) -> bool:
    interior = _in_coarse_pixels(fit.disc._replace(radius=INTERIOR * fit.disc.radius))
    richness = cv2.mean(search.richness, interior.mask(search.richness.shape))[0]
    return fit.clarity >= LEAST_CLARITY and richness >= LEAST_RICHNESS


def _is_cell_of(disc: Disc, whole: Disc) -> bool:
    return disc.radius < OVERLAPPING * whole.radius and _distance(disc, whole) < whole.radius


def _do_cross(disc: Disc, other: Disc) -> bool:
    """Two outlines about one centre do not cross: they are an embryo's and its zona's."""
    distance = _distance(disc, other)
    is_off_centre = distance > max(disc.radius, other.radius) / 2
    return is_off_centre and distance < OVERLAPPING * (disc.radius + other.radius)


def _are_two(disc: Disc, other: Disc) -> bool:
    smaller, larger = sorted((disc.radius, other.radius))
    return smaller > LIKE_SIZE * larger and _distance(disc, other) > APART * (smaller + larger)


def _distance(disc: Disc, other: Disc) -> float:
    return hypot(disc.x - other.x, disc.y - other.y)


def _as_fit(circle: Circle, search: Search) -> Fit:
    """Back in the pixels of the search."""
    x = circle.x * search.width - 0.5
    y = circle.y / search.aspect * search.height - 0.5
    return Fit(Disc(x, y, circle.radius * search.width), circle.clarity)


def _in_coarse_pixels(disc: Disc) -> Disc:
    middle = COARSE // 2
    return Disc((disc.x - middle) / COARSE, (disc.y - middle) / COARSE, disc.radius / COARSE)
