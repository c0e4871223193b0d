"""Cut out an embryo so that little but the embryo is left to move its score."""

from dataclasses import dataclass

import cv2
import numpy as np
from cachetools.func import lru_cache

from embryo_core.common.arrays import Array
from embryo_core.imaging.locate import Circle

# Half a crop's side, in embryo radii, that just leaves room for the zona.
WITH_ZONA = 1.3
# The picture is sampled at most this many pixels apart before it is averaged down.
WIDEST_STEP = 1.25
# The medium's shade is taken from this many radii outwards.
MEDIUM_FROM = 1.1
# Keeps a blank crop from being divided by zero.
LEAST_CONTRAST = 1e-3


@dataclass(frozen=True)
class CropRule:
    """How a crop is framed and normalised. Lengths are in embryo radii from the centre."""

    margin: float
    """Half the crop's side."""
    fade_from: float
    """Only the corners fade. A mask that hugs the embryo reads as a zona, and travels worse."""
    fade_to: float
    clip: float
    """In standard deviations of the embryo's shade."""


def cut(
    pixels: Array, circle: Circle, side: int, margin: float, beyond: int = cv2.BORDER_REPLICATE
) -> Array:
    """The square that reaches `margin` radii from the circle's centre, as [side, side].

    `pixels` is [height, width] or [height, width, 3]. `beyond` fills what lies outside it.
    """
    width = pixels.shape[1]
    x, y, half = circle.x * width, circle.y * width, circle.radius * margin * width
    # Sampling finely and then averaging keeps fine detail from turning into noise.
    fine_side = side * int(np.ceil(2 * half / side / WIDEST_STEP))
    step = 2 * half / fine_side
    left, top = x - half + step / 2 - 0.5, y - half + step / 2 - 0.5
    square = cv2.warpAffine(
        pixels,
        np.array([[step, 0, left], [0, step, top]]),
        (fine_side, fine_side),
        flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        borderMode=beyond,
    )
    return cv2.resize(square, (side, side), interpolation=cv2.INTER_AREA)


@dataclass(frozen=True)
class Weights:
    """What `normalised` multiplies a flattened crop by."""

    lighting: Array
    """[3, pixels]: an even level, a slope across and a slope down."""
    fit_lighting: Array
    """[3, pixels]: gives how much of each of those the embryo has."""
    inside: Array
    """[pixels]: averages over the embryo."""
    ring: Array
    """[pixels]: averages over the medium around it."""
    keep: Array
    """[pixels]: 1, fading to 0 in the corners."""
    towards: Array
    """[4, pixels]: the side of the embryo that each quarter turn would bring to the right."""


@lru_cache(maxsize=32)
def weights(side: int, rule: CropRule) -> Weights:
    axis = ((np.arange(side) + 0.5) / side * 2 - 1).astype(np.float32) * rule.margin
    x, y = np.meshgrid(axis, axis)
    radius = np.hypot(x, y).ravel()
    inside = (radius < 1).astype(np.float32)
    ring = ((radius > MEDIUM_FROM) & (radius < rule.margin)).astype(np.float32)
    lighting = np.stack([np.ones_like(radius), x.ravel(), y.ravel()])
    return Weights(
        lighting=lighting,
        fit_lighting=lighting * inside / (lighting**2 @ inside)[:, None],
        inside=inside / inside.sum(),
        ring=ring / ring.sum(),
        keep=np.clip((rule.fade_to - radius) / (rule.fade_to - rule.fade_from), 0, 1),
        towards=np.stack([np.rot90(x, -turns).ravel() * inside for turns in range(4)]),
    )


def upright_turns(crop: Array, rule: CropRule) -> int:
    """The quarter turns that bring the embryo's brighter side to the right."""
    flat = crop.ravel().astype(np.float32)
    # Here and below, einsum is used because, unlike @, it starts no threads beside the workers.
    return int(np.einsum("kp,p->k", weights(len(crop), rule).towards, flat).argmax())


def is_mirrored(crop: Array, rule: CropRule) -> bool:
    """Whether, once upright, the embryo's lower half is brighter than its upper."""
    downwards = weights(len(crop), rule).towards[(upright_turns(crop, rule) + 1) % 4]
    return bool(np.einsum("p,p", downwards, crop.ravel().astype(np.float32)) > 0)


def normalised(crop: Array, rule: CropRule) -> Array:
    """The [side, side] crop evenly lit, at unit contrast, and turned upright."""
    by = weights(len(crop), rule)
    flat = crop.ravel().astype(np.float32)
    light = np.einsum("kp,p->k", by.fit_lighting, flat)
    flat -= np.einsum("k,kp->p", light, by.lighting)
    contrast = np.sqrt(np.einsum("p,p,p", flat, flat, by.inside))
    flat = np.clip(flat / (contrast + LEAST_CONTRAST), -rule.clip, rule.clip)
    medium = np.einsum("p,p", flat, by.ring)
    faded = (flat - medium) * by.keep + medium
    return np.rot90(faded.reshape(crop.shape), upright_turns(crop, rule))


def views(crop: Array, count: int) -> Array:
    """[count, side, side]: the crop, its mirror image and then its quarter turns.

    For a normalised crop the first two are the same pair however the picture was turned or
    mirrored, so scoring needs no more.
    """
    turned = [np.rot90(crop, turns) for turns in range(1, count - 1)]
    return np.stack([crop, crop[::-1], *turned][:count])
