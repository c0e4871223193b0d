"""Draw an embryo at any hour of its development.

Lengths are in pixels. A seed gives the same picture only while the random numbers are drawn in the
same order.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from embryo_core.common.arrays import Array
from embryo_core.simulation.canvas import SIDE, Canvas, Material, Rng, blur, grain

TIMINGS = {
    "tPNf": 23.5,
    "t2": 26.0,
    "t3": 37.0,
    "t4": 38.0,
    "t5": 50.0,
    "t8": 55.0,
    "t9": 70.0,
    "tM": 87.0,
    "tSB": 98.0,
    "tB": 106.0,
}
"""The hours of an embryo that develops at the usual pace."""
CELLS_DRAWN_FROM = {"t2": 2, "t3": 3, "t4": 4, "t5": 6, "t8": 8, "t9": 13}
MOST_CELLS_IN_A_RING = 4
MOST_FRAGMENTS = 44
HOURS_TO_EXPAND = 17
# In standard deviations. An embryo beyond this is drawn as if it were here.
MOST_EXTREME_QUALITY = 2.7

ZYGOTE_RADIUS = 55
PRONUCLEUS_RADIUS = 12
PRONUCLEUS_OFFSET = 11
NUCLEOLI = 4
ZONA_RADIUS = 63
ZONA_THICKNESS = 12
ZONA_HEIGHT = 1.6
# How far the embryo may lie from the middle of the well, and how far it sways about that place.
OFF_CENTRE = 11
SWAY = 3

# In radians. Any angle is drawn from a little more than a whole turn.
ANY_ANGLE = (0, 7)
GOLDEN_ANGLE = 2.39996

BLASTOMERE = Material(relief=0.4, outline=1)
COMPACTED_CELL = Material(relief=0.2, outline=0.3)
PRONUCLEUS = Material(relief=-0.8, outline=0.7)
NUCLEOLUS = Material(relief=1.5, outline=0.3)
FRAGMENT = Material(relief=0.7, outline=0.8)
CAVITY = Material(relief=0.1, outline=1)
TROPHECTODERM_CELL = Material(relief=0.45, outline=0.4)
INNER_CELL = Material(relief=0.8, outline=0.4)


@dataclass(frozen=True)
class Traits:
    """All that makes one embryo's pictures differ from another's."""

    seed: int
    timings: dict[str, float]
    """The hours of the events in TIMINGS."""
    blastocyst: float = 0
    """In standard deviations. A better one expands more, with more and finer cells."""
    early: Callable[[float], float] = lambda hours: 0
    """The same at each earlier hour. A better embryo has fewer fragments and finer cytoplasm."""


def draw(traits: Traits, hours: float) -> bytes:
    """A JPEG of the embryo in its well."""
    # The first gives what stays from frame to frame, and the second what flickers.
    embryo_rng = np.random.default_rng(traits.seed)
    frame_rng = np.random.default_rng([traits.seed, int(hours * 10)])
    canvas = _canvas_at(hours, embryo_rng)
    exposure = embryo_rng.uniform(0.8, 1.1)

    if hours >= traits.timings["tSB"]:
        zona_radius = _draw_blastocyst(canvas, traits, hours, embryo_rng)
        fine_grain = 0.2
        coarse_grain = 0.25
    else:
        _draw_early_embryo(canvas, traits, hours, embryo_rng)
        zona_radius = ZONA_RADIUS
        fine_grain = 0.42
        coarse_grain = 0.5 * np.exp(-0.55 * traits.early(hours))

    # The zona thins as it is stretched.
    zona = canvas.ring(zona_radius, ZONA_THICKNESS * (ZONA_RADIUS / zona_radius) ** 3)
    canvas.height = blur(canvas.height, 0.8) + ZONA_HEIGHT * blur(zona.astype(np.float32), 1.2)
    cytoplasm = fine_grain * grain(0.9, frame_rng) + coarse_grain * grain(2.2, embryo_rng)
    canvas.height += canvas.body * cytoplasm
    noise = grain(0.6, frame_rng) * (1.2 + zona)
    return canvas.photograph(noise, exposure)


def _canvas_at(hours: float, rng: Rng) -> Canvas:
    resting_place = SIDE / 2 + rng.uniform(-OFF_CENTRE, OFF_CENTRE, size=2)
    sway = SWAY * np.sin(hours / 9 + rng.uniform(*ANY_ANGLE, size=2))
    return Canvas(*(resting_place + sway))


def _draw_early_embryo(canvas: Canvas, traits: Traits, hours: float, rng: Rng) -> None:
    """From the zygote to the morula."""
    turn = rng.uniform(*ANY_ANGLE)
    reached = [cells for event, cells in CELLS_DRAWN_FROM.items() if hours >= traits.timings[event]]
    is_compacted = hours >= traits.timings["tM"]
    _draw_blastomeres(canvas, max(reached, default=1), is_compacted, turn, rng)
    if hours < traits.timings["tPNf"]:
        _draw_pronuclei(canvas, turn, rng)
    _draw_fragments(canvas, traits.early(hours), rng)


def _draw_blastomeres(
    canvas: Canvas, count: int, is_compacted: bool, turn: float, rng: Rng
) -> None:
    shrinking = 0.42 if count < 9 else 0.36
    radius = ZYGOTE_RADIUS / count**shrinking
    if count == 1:
        centres = np.zeros((1, 2))
    elif count <= MOST_CELLS_IN_A_RING:
        centres = _directions(turn + 2 * np.pi * np.arange(count) / count) * (59 - radius)
    else:
        drawn_in = 3 if is_compacted else 0
        centres = _points_in_disc(count, 62 - radius - drawn_in, rng)
    material = COMPACTED_CELL if is_compacted else BLASTOMERE
    # The outermost first, so that those in the middle lie on top.
    for x, y in centres[::-1]:
        canvas.add_ball(x, y, radius * rng.uniform(0.94, 1.04), material)


def _draw_pronuclei(canvas: Canvas, turn: float, rng: Rng) -> None:
    for offset in (-PRONUCLEUS_OFFSET, PRONUCLEUS_OFFSET):
        centre_x, centre_y = _polar(offset, turn)
        canvas.add_ball(centre_x, centre_y, PRONUCLEUS_RADIUS, PRONUCLEUS)
        for x, y in _points_in_disc(NUCLEOLI, PRONUCLEUS_RADIUS / 2, rng):
            canvas.add_ball(x + centre_x, y + centre_y, radius=2, material=NUCLEOLUS)


def _draw_fragments(canvas: Canvas, quality: float, rng: Rng) -> None:
    count = int(np.clip(16 - 8 * quality, 0, MOST_FRAGMENTS))
    for _ in range(count):
        angle = rng.uniform(*ANY_ANGLE)
        distance = 52 * rng.uniform(0.1, 1) ** 0.5
        radius = rng.uniform(3, 6)
        canvas.add_ball(*_polar(distance, angle), radius, FRAGMENT)


def _draw_blastocyst(canvas: Canvas, traits: Traits, hours: float, rng: Rng) -> float:
    """Returns the radius to which it stretches the zona."""
    growth = float(np.clip((hours - traits.timings["tSB"]) / HOURS_TO_EXPAND, 0, 1))
    quality = float(np.clip(traits.blastocyst, -MOST_EXTREME_QUALITY, MOST_EXTREME_QUALITY))
    radius = 60 + growth**2 * (22 + 8 * quality)
    canvas.add_ball(0, 0, radius, CAVITY)
    _draw_trophectoderm(canvas, radius, growth, quality, rng)
    _draw_inner_cell_mass(canvas, radius, growth, quality, rng)
    return max(ZONA_RADIUS, radius + 3)


def _draw_trophectoderm(
    canvas: Canvas, radius: float, growth: float, quality: float, rng: Rng
) -> None:
    """Flat cells seen from above, and round ones seen from the side along the rim."""
    count = int(12 + growth * (26 + 9 * quality))
    canvas.add_paving(_points_in_disc(count, radius, rng), depth=0.65)
    on_rim = int(count * 0.6)
    angles = (np.arange(on_rim) + rng.normal(0, 0.2, on_rim)) * 2 * np.pi / on_rim
    for angle in angles:
        cell_radius = (8 - quality + 9 * (1 - growth)) * rng.uniform(0.7, 1.15)
        canvas.add_ball(*_polar(radius - cell_radius, angle), cell_radius, TROPHECTODERM_CELL)


def _draw_inner_cell_mass(
    canvas: Canvas, radius: float, growth: float, quality: float, rng: Rng
) -> None:
    mass_radius = 20 + 3.5 * quality + 14 * (1 - growth)
    centre_x, centre_y = _polar(radius - mass_radius - 8, rng.uniform(*ANY_ANGLE))
    count = int(16 + 4 * quality)
    for x, y in _points_in_disc(count, mass_radius, rng):
        cell_radius = rng.uniform(6, 9)
        canvas.add_ball(x + centre_x, y + centre_y, cell_radius, INNER_CELL)


def _points_in_disc(count: int, radius: float, rng: Rng) -> Array:
    """[count, 2], from the middle outwards: spread like a sunflower's seeds, and then shaken."""
    index = np.arange(count)
    angles = index * GOLDEN_ANGLE + rng.uniform(*ANY_ANGLE)
    points = _directions(angles) * np.sqrt((index + 0.5) / count)[:, None]
    shake = rng.normal(0, 0.22 / np.sqrt(count), (count, 2))
    return np.asarray((points + shake) * radius)


def _directions(angles: Array) -> Array:
    """Unit vectors, [angles, 2]."""
    return np.column_stack([np.cos(angles), np.sin(angles)])


def _polar(distance: float, angle: float) -> tuple[float, float]:
    return distance * np.cos(angle), distance * np.sin(angle)
