"""Compose pictures of several embryos in one drop, from pictures of one."""

import cv2
import numpy as np

from embryo_core.imaging.crop import cut
from embryo_core.imaging.locate import locate

RADIUS = 75
MEDIUM = 140
# In radii: an embryo is cut out with its zona, and fades into the medium beyond that.
ZONA = 1.3
REACH = round(ZONA * RADIUS)
FROM_CENTRE = np.hypot(*np.mgrid[-REACH:REACH, -REACH:REACH] + 0.5) / RADIUS


def cut_out(grey):
    """The embryo at the usual size, as its difference from the medium."""
    pixels = cut(grey, locate(grey)[0], 2 * REACH, ZONA).astype(np.float32)
    medium = np.median(pixels[(FROM_CENTRE > 1.2) & (FROM_CENTRE < ZONA)])
    return (pixels / medium - 1) * MEDIUM


def huddle(count, spacing, rng):
    """[count, 2]: centres of which each is `spacing` diameters from another, and none nearer."""
    gap = 2 * RADIUS * spacing
    centres = np.zeros((1, 2))
    while len(centres) < count:
        angles = rng.uniform(0, 2 * np.pi, 40)
        places = rng.choice(centres, 40) + gap * np.stack([np.cos(angles), np.sin(angles)], 1)
        free = [place for place in places if np.hypot(*(centres - place).T).min() > gap - 1]
        if free:
            nearest = min(free, key=lambda place: np.hypot(*(place - centres.mean(0))))
            centres = np.vstack([centres, nearest])
    return centres


def drop_of(embryos, centres, rng, sizes=None, margin=0.5):
    """Cut-out embryos at the centres. Where two overlap, the nearer one shows."""
    border = REACH + round(margin * RADIUS)
    centres = np.rint(centres - centres.min(0)).astype(int) + border
    shape = centres.max(0) + border
    shade = np.zeros(shape, np.float32)
    nearest = np.full(shape, ZONA, np.float32)
    sizes = sizes or rng.uniform(0.88, 1, len(embryos))
    for embryo, (y, x), size in zip(embryos, centres, sizes, strict=True):
        half = round(REACH * size)
        place = np.s_[y - half : y + half, x - half : x + half]
        pixels = cv2.resize(embryo, (2 * half, 2 * half), interpolation=cv2.INTER_AREA)
        distance = cv2.resize(FROM_CENTRE, (2 * half, 2 * half))
        shade[place] = np.where(distance < nearest[place], pixels, shade[place])
        nearest[place] = np.minimum(distance, nearest[place])
    faded = shade * np.clip((ZONA - nearest) / 0.12, 0, 1)
    return np.clip(MEDIUM + faded + rng.normal(0, 1.5, shape), 0, 255).astype(np.uint8)


def cluster_of(embryos, rng, spacing=1.1, margin=0.5):
    return drop_of(embryos, huddle(len(embryos), spacing, rng), rng, margin=margin)


def hatching(blastocyst, size, rng):
    """A blastocyst with a second lobe of its own cells, which has no zona and joins the first."""
    lobe = blastocyst[::-1] * np.clip((1.05 - FROM_CENTRE) / 0.05, 0, 1).astype(np.float32)
    angle = rng.uniform(0, 2 * np.pi)
    offset = (
        RADIUS * (1 + size) * rng.uniform(0.75, 0.92) * np.array([np.cos(angle), np.sin(angle)])
    )
    return drop_of([blastocyst, lobe], np.array([(0, 0), offset]), rng, sizes=[1, size], margin=1)
