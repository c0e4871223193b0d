"""The ways of turning a located embryo into a head's input. Training and scoring share them.

A name's meaning never changes. For another side, layer, view or precision, add an encoder.
"""

from abc import ABC, abstractmethod
from dataclasses import asdict, dataclass
from functools import cached_property

import numpy as np
from PIL import Image

from embryo_core.common.arrays import Array
from embryo_core.common.progress import Progress
from embryo_core.imaging import crop
from embryo_core.imaging.locate import Circle, shrink
from embryo_core.imaging.preprocessing import Preprocessing
from embryo_core.intake.media.pictures import decode
from embryo_core.models import backbones
from embryo_core.models.backbones import BACKBONES, Backbone

BACKGROUND = "background"
DEFAULT_ENCODER = "dinov2_int8"
"""That of `human-morphology`, the stage of a still, and new models."""
# A crop may be enlarged from this share of its side. Below it, the file is decoded again in full.
ENOUGH_PIXELS = 0.85
FULL_SIDE = 2000


@dataclass
class LocatedEmbryo:
    """A picture in which the embryo has been found."""

    data: bytes
    """The file, or nothing if `grey` is all there is."""
    grey: Array
    """[height, width], at the preprocessing's working size."""
    circle: Circle
    preprocessing: Preprocessing

    def crop(self, side: int) -> Array:
        """[side, side], normalised."""
        return crop.normalised(self.square(side), self.preprocessing.crop)

    def canonical_crop(self, side: int) -> Array:
        """Like `crop`, and the same however the picture was mirrored."""
        square, rule = self.square(side), self.preprocessing.crop
        upright = crop.normalised(square, rule)
        return upright[::-1] if crop.is_mirrored(square, rule) else upright

    def square(self, side: int) -> Array:
        """[side, side] of the picture's own grey levels."""
        margin = self.preprocessing.crop.margin
        pixels_across = 2 * margin * self.circle.radius * self.grey.shape[1]
        # A small embryo in a wide field needs the pixels that quick decoding skipped.
        if pixels_across < ENOUGH_PIXELS * side and self.data:
            return crop.cut(self._in_full, self.circle, side, margin)
        return crop.cut(self.grey, self.circle, side, margin)

    @cached_property
    def _in_full(self) -> Array:
        return decode(self.data, side=FULL_SIDE)


@dataclass(frozen=True, kw_only=True)
class Encoder(ABC):
    """Gives features for each view of an embryo. A head is fed the scoring views' mean."""

    name: str
    precision: str
    """The NumPy type of its features."""
    scoring_views: int = 1
    training_views: int = 1

    def encode(self, embryo: LocatedEmbryo, views: int) -> Array:
        """[views, features]."""
        return self._features(embryo, views).reshape(views, -1).astype(self.precision, copy=False)

    @abstractmethod
    def _features(self, embryo: LocatedEmbryo, views: int) -> Array: ...

    def prepare(self, progress: Progress) -> None:  # noqa: B027 (most have nothing to prepare)
        """Do whatever is slow on first use, where its progress can be shown."""

    @property
    def cache_key(self) -> str:
        return self.name

    @property
    def definition(self) -> dict[str, object]:
        """What a card records, so that a change under the same name is noticed."""
        fields = asdict(self)
        fields |= fields.pop("backbone", {})
        del fields["name"], fields["training_views"]
        # It says where the weights are fetched. Their hash says what they are.
        fields.pop("revision", None)
        return fields


@dataclass(frozen=True, kw_only=True)
class BackboneEncoder(Encoder):
    """A frozen network's pooled features of the normalised crop."""

    backbone: Backbone
    is_canonical: bool = False
    """Whether its first view is the canonical one, so that scoring needs no mirror image."""

    def _features(self, embryo: LocatedEmbryo, views: int) -> Array:
        cropped = embryo.canonical_crop if self.is_canonical else embryo.crop
        return self.backbone.embed(crop.views(cropped(self.backbone.side), views))

    def prepare(self, progress: Progress) -> None:
        backbones.session(self.backbone, progress)

    @property
    def cache_key(self) -> str:
        """Several encoders may share a backbone, with other views or another precision."""
        if self.name == self.backbone.name:
            return self.backbone.key
        return f"{self.name}-{self.backbone.key}"


@dataclass(frozen=True, kw_only=True)
class SmallCrop(Encoder):
    """The normalised crop's own pixels."""

    side: int

    def _features(self, embryo: LocatedEmbryo, views: int) -> Array:
        return crop.views(embryo.crop(self.side), views)


@dataclass(frozen=True, kw_only=True)
class WholePicture(Encoder):
    """The whole picture in colour, squeezed into a square, as Turki & Wei 2022 take it."""

    side: int

    def _features(self, embryo: LocatedEmbryo, views: int) -> Array:
        return shrink(decode(embryo.data, side=self.side, colour=True), self.side, self.side)


@dataclass(frozen=True, kw_only=True)
class PublishedSquare(Encoder):
    """As Mapstone et al. 2024 feed their network: a fixed square, by nearest neighbour."""

    share: float
    """Of the picture's shorter side. With 1, the whole picture is taken."""
    side: int = 224

    def _features(self, embryo: LocatedEmbryo, views: int) -> Array:
        colour = decode(embryo.data, side=None, colour=True)
        height, width = colour.shape[:2]
        span = round(self.share * min(height, width))
        is_already_cropped = span <= 1.8 * embryo.circle.radius * width
        if self.share < 1 and not is_already_cropped:
            left = int(np.clip(embryo.circle.x * width - span / 2, 0, width - span))
            top = int(np.clip(embryo.circle.y * width - span / 2, 0, height - span))
            colour = colour[top : top + span, left : left + span]
        resized = Image.fromarray(colour).resize((self.side, self.side), Image.Resampling.NEAREST)
        return np.asarray(resized)


@dataclass(frozen=True, kw_only=True)
class Background(Encoder):
    """The colour of the four corners, and the frame's shape.

    A region that followed the embryo's outline would give the embryo's size away.
    """

    def _features(self, embryo: LocatedEmbryo, views: int) -> Array:
        colour = decode(embryo.data, side=64, colour=True)
        small = shrink(colour, 32, 32).astype(np.float32)
        corners = np.median([np.rot90(small, turns)[:4, :4] for turns in range(4)], axis=(1, 2))
        shades = corners.mean(1)
        aspect = colour.shape[0] / colour.shape[1]
        return np.array([*np.median(corners, 0), *(shades - shades.mean()), aspect])


def _on_backbone(name: str, training_views: int) -> BackboneEncoder:
    return BackboneEncoder(
        name=name,
        backbone=BACKBONES[name],
        precision="float32",
        scoring_views=2,
        training_views=training_views,
    )


ENCODERS: dict[str, Encoder] = {
    encoder.name: encoder
    for encoder in (
        _on_backbone("mobilenetv2", training_views=5),
        _on_backbone("dinov2", training_views=5),
        BackboneEncoder(
            name=DEFAULT_ENCODER,
            backbone=BACKBONES[DEFAULT_ENCODER],
            precision="float32",
            is_canonical=True,
            training_views=5,
        ),
        _on_backbone("dinov2_wide", training_views=2),
        _on_backbone("dinov2_wide_int8", training_views=2),
        _on_backbone("resnet50", training_views=2),
        WholePicture(name="colour20", side=20, precision="uint8"),
        WholePicture(name="colour32", side=32, precision="uint8"),
        WholePicture(name="colour224", side=224, precision="uint8"),
        SmallCrop(name="grey50", side=50, precision="float16", training_views=5),
        PublishedSquare(name="published_crop", share=0.6, precision="uint8"),
        PublishedSquare(name="published_whole", share=1, precision="uint8"),
        Background(name=BACKGROUND, precision="float32"),
    )
}


def backbone_of(encoder_name: str) -> Backbone | None:
    """The network behind an encoder, if it has one."""
    encoder = ENCODERS[encoder_name]
    return encoder.backbone if isinstance(encoder, BackboneEncoder) else None
