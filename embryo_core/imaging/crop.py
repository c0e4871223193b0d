"""Cut out an embryo so that little but the embryo is left to move its score."""

from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from embryo_core.common.arrays import Array
from embryo_core.imaging.locate import Circle

# Cached embeddings and bundles name this. A change to what this module returns needs a new one.
PREPROCESSING = "crop-1"
# Half the crop's side, in embryo radii: room for the zona.
MARGIN = 1.3
# Only the corners fade. A mask that hugs the embryo reads as a zona, and models travel worse.
FADE_FROM, FADE_TO = 1.3, 1.6
CLIP = 3.0
SCORING_VIEWS, TRAINING_VIEWS = 2, 5


def cut(
    pixels: Array,
    circle: Circle,
    side: int,
    margin: float = MARGIN,
    beyond: int = cv2.BORDER_REPLICATE,
) -> Array:
    """The square around the circle, `side` pixels wide."""
    x, y, half = (value * pixels.shape[1] for value in (circle.x, circle.y, circle.radius * margin))
    # Sampling finely and then averaging keeps fine detail from turning into noise.
    fine = side * int(np.ceil(2 * half / side / 1.25))
    step = 2 * half / fine
    square = cv2.warpAffine(
        pixels,
        np.array([[step, 0, x - half + step / 2 - 0.5], [0, step, y - half + step / 2 - 0.5]]),
        (fine, fine),
        flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        borderMode=beyond,
    )
    return cv2.resize(square, (side, side), interpolation=cv2.INTER_AREA)


@dataclass(frozen=True)
class Weights:
    """What `normalised` multiplies a flattened crop by."""

    lighting: Array
    """Level and two slopes, as rows."""
    fit_lighting: Array
    inside: Array
    ring: Array
    keep: Array
    towards: Array
    """For each quarter turn, the side of the embryo that it would bring to the right."""


@cache
def weights(side: int) -> Weights:
    axis = ((np.arange(side) + 0.5) / side * 2 - 1).astype(np.float32) * MARGIN
    x, y = np.meshgrid(axis, axis)
    radius = np.hypot(x, y).ravel()
    inside = (radius < 1).astype(np.float32)
    ring = ((radius > 1.1) & (radius < MARGIN)).astype(np.float32)
    lighting = np.stack([np.ones_like(radius), x.ravel(), y.ravel()])
    return Weights(
        lighting=lighting,
        fit_lighting=lighting * inside / (lighting**2 @ inside)[:, None],
        inside=inside / inside.sum(),
        ring=ring / ring.sum(),
        keep=np.clip((FADE_TO - radius) / (FADE_TO - FADE_FROM), 0, 1),
        towards=np.stack([np.rot90(x, -turns).ravel() * inside for turns in range(4)]),
    )


def upright_turns(crop: Array) -> int:
    # einsum, unlike @, starts no BLAS threads beside the workers.
    return int(
        np.einsum("kp,p->k", weights(len(crop)).towards, crop.ravel().astype(np.float32)).argmax()
    )


def normalised(crop: Array) -> Array:
    """The crop evenly lit, at unit contrast, with its brighter side turned to the right."""
    by = weights(len(crop))
    flat = crop.ravel().astype(np.float32)
    flat -= np.einsum("k,kp->p", np.einsum("kp,p->k", by.fit_lighting, flat), by.lighting)
    flat = np.clip(flat / (np.sqrt(np.einsum("p,p,p", flat, flat, by.inside)) + 1e-3), -CLIP, CLIP)
    ground = np.einsum("p,p", flat, by.ring)
    return np.rot90(((flat - ground) * by.keep + ground).reshape(crop.shape), upright_turns(crop))


def views(crop: Array, count: int) -> Array:
    """The crop, its mirror image and its quarter turns.

    For a normalised crop the first two are the same pair however the picture was turned or
    mirrored, so scoring needs no more.
    """
    return np.stack([crop, crop[::-1], *(np.rot90(crop, turns) for turns in range(1, count - 1))])[
        :count
    ]
