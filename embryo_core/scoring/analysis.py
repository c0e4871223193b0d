"""Decode, inspect and embed pictures, on every core, and never twice where there is a cache."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from embryo_core.common.arrays import Array
from embryo_core.common.errors import UnusablePictureError
from embryo_core.common.files import digest_of
from embryo_core.common.parallel import in_parallel
from embryo_core.common.progress import READING, Progress, unwatched
from embryo_core.imaging.checks import NOT_AN_EMBRYO, Inspection, inspect
from embryo_core.imaging.locate import Circle
from embryo_core.intake.media.pictures import decode
from embryo_core.models import backbones
from embryo_core.models.encoders import ENCODERS, LocatedEmbryo
from embryo_core.models.picture_check import CHECKED_BACKBONES, picture_check
from embryo_core.records.embryo import Picture


@dataclass(eq=False)
class PictureAnalysis:
    """What is known of one picture."""

    picture: Picture
    inspection: Inspection | None = None
    features: dict[str, Array] = field(default_factory=dict)
    """For each encoder, [views, features]."""
    refusal: str = ""
    looks_early: bool = False

    @property
    def circle(self) -> Circle | None:
        """Where the embryo is, unless the picture was refused."""
        return self.inspection.circle if self.inspection and not self.refusal else None

    def for_scoring(self, encoder: str) -> Array:
        return self.features[encoder][: ENCODERS[encoder].scoring_views].mean(0, dtype="float32")


class Cache(Protocol):
    def load(self, look: PictureAnalysis, encoders: Iterable[str]) -> None: ...
    def save(self, looks: Sequence[PictureAnalysis]) -> None: ...


def with_check(encoders: Iterable[str]) -> list[str]:
    """Whatever is to be scored also needs a backbone that can tell an embryo from other things."""
    names = sorted(set(encoders))
    return names + ["mobilenetv2"] * bool(names and set(names).isdisjoint(CHECKED_BACKBONES))


def look_at(
    wanted: Sequence[tuple[Picture, Iterable[str]]],
    cache: Cache | None = None,
    progress: Progress = unwatched,
    training: bool = False,
) -> list[PictureAnalysis]:
    """Inspect each picture, and run the encoders named beside it."""
    looks, unfinished = [], []
    for picture, names in wanted:
        look, encoders = PictureAnalysis(picture), with_check(names)
        looks.append(look)
        if cache:
            cache.load(look, encoders)
        views = {
            n: ENCODERS[n].training_views if training else ENCODERS[n].scoring_views
            for n in encoders
        }
        missing = {n: count for n, count in views.items() if len(look.features.get(n, ())) < count}
        if look.inspection is None or (missing and not look.inspection.refusal):
            unfinished.append((look, missing))
    for name in {name for _, missing in unfinished for name in missing}:
        if backbone := ENCODERS[name].backbone:
            backbones.session(backbone, progress)
    for done, _ in enumerate(in_parallel(lambda job: _finish(*job), unfinished), 1):
        progress(READING, done, len(unfinished))
    if cache and unfinished:
        cache.save([look for look, _ in unfinished if look.inspection])
    for look in looks:
        _judge(look)
    return looks


def _finish(look: PictureAnalysis, missing: dict[str, int]) -> None:
    picture = look.picture
    try:
        data = picture.file.read()
        picture.digest = picture.digest or digest_of(data)
    except UnusablePictureError as error:
        # Not the picture's fault, perhaps, so not remembered as its inspection.
        look.refusal = str(error)
        return
    try:
        grey = decode(data)
        look.inspection = look.inspection or inspect(
            grey, picture.circle and Circle(*picture.circle)
        )
        if look.inspection.circle:
            subject = LocatedEmbryo(data, grey, look.inspection.circle)
            look.features |= {n: ENCODERS[n].encode(subject, views) for n, views in missing.items()}
    except UnusablePictureError as error:
        look.inspection = Inspection(refusal=str(error))


def _judge(look: PictureAnalysis) -> None:
    look.refusal = look.refusal or (look.inspection.refusal if look.inspection else "")
    backbone = next((name for name in CHECKED_BACKBONES if name in look.features), None)
    if backbone and not look.refusal:
        is_embryo, look.looks_early = picture_check(backbone).judge(look.for_scoring(backbone))
        look.refusal = "" if is_embryo else NOT_AN_EMBRYO
