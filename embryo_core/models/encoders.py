"""The ways of turning a picture into a model's input. Training and scoring share them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
from PIL import Image

from embryo_core.common.arrays import Array
from embryo_core.imaging import crop
from embryo_core.imaging.locate import Circle, shrink
from embryo_core.intake.media.pictures import decode
from embryo_core.models import backbones
from embryo_core.models.backbones import BACKBONES, Backbone

BACKGROUND = "background"


@dataclass
class LocatedEmbryo:
    """A picture in which the embryo has been found."""

    data: bytes
    grey: Array
    circle: Circle

    def crop(self, side: int) -> Array:
        return crop.normalised(self.square(side))

    def square(self, side: int) -> Array:
        # A small embryo in a wide field needs the pixels that quick decoding skipped.
        too_few = 2 * crop.MARGIN * self.circle.radius * self.grey.shape[1] < 0.85 * side
        grey = self._full if too_few and self.data else self.grey
        return crop.cut(grey, self.circle, side)

    @cached_property
    def _full(self) -> Array:
        return decode(self.data, side=2000)


@dataclass(frozen=True)
class Encoder:
    encode: Callable[[LocatedEmbryo, int], Array]
    """Gives [views, features]."""
    key: str
    scoring_views: int = 1
    training_views: int = 1
    backbone: Backbone | None = None


def embed_crops(backbone: Backbone, crops: Array) -> Array:
    return np.asarray(backbones.session(backbone).run(None, {"crops": crops})[0])


def _embed(backbone: Backbone, subject: LocatedEmbryo, views: int) -> Array:
    return embed_crops(backbone, crop.views(subject.crop(backbone.side), views))


def _background(subject: LocatedEmbryo, _views: int) -> Array:
    """The colour of the four corners, and the frame's shape. A region that followed the
    embryo's outline would give its size away."""
    colour = decode(subject.data, side=64, colour=True)
    small = shrink(colour, 32, 32).astype(np.float32)
    corners = np.median([np.rot90(small, turns)[:4, :4] for turns in range(4)], axis=(1, 2))
    shade = corners.mean(1)
    return np.array(
        [[*np.median(corners, 0), *(shade - shade.mean()), len(colour) / colour.shape[1]]],
        np.float32,
    )


def _whole_picture(side: int, subject: LocatedEmbryo, _views: int) -> Array:
    return shrink(decode(subject.data, side=side, colour=True), side, side).reshape(1, -1)


def _small_crop(side: int, subject: LocatedEmbryo, views: int) -> Array:
    return crop.views(subject.crop(side), views).reshape(views, -1).astype(np.float16)


def _published(share: float, subject: LocatedEmbryo, _views: int) -> Array:
    """As Mapstone et al. feed their network: a fixed square, by nearest neighbour."""
    colour = decode(subject.data, side=None, colour=True)
    height, width = colour.shape[:2]
    side = round(share * min(height, width))
    # A picture that is already cropped stays whole.
    if share < 1 and side > 1.8 * subject.circle.radius * width:
        left = int(np.clip(subject.circle.x * width - side / 2, 0, width - side))
        top = int(np.clip(subject.circle.y * width - side / 2, 0, height - side))
        colour = colour[top : top + side, left : left + side]
    return np.asarray(Image.fromarray(colour).resize((224, 224), Image.Resampling.NEAREST)).reshape(
        1, -1
    )


ENCODERS = {
    **{
        name: Encoder(
            partial(_embed, b),
            b.key,
            crop.SCORING_VIEWS,
            crop.SCORING_VIEWS if b.spreads else crop.TRAINING_VIEWS,
            b,
        )
        for name, b in BACKBONES.items()
    },
    **{f"colour{n}": Encoder(partial(_whole_picture, n), f"colour{n}") for n in (20, 32, 224)},
    "grey50": Encoder(partial(_small_crop, 50), "grey50", 1, crop.TRAINING_VIEWS),
    "published_crop": Encoder(partial(_published, 0.6), "published_crop"),
    "published_whole": Encoder(partial(_published, 1), "published_whole"),
    BACKGROUND: Encoder(_background, BACKGROUND),
}
