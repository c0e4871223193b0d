"""Each way of finding and cropping an embryo, under the name by which bundles ask for it.

A name's meaning never changes. To locate or crop differently, add an entry and keep the old.
"""

from collections.abc import Callable
from dataclasses import asdict, dataclass

from embryo_core.common.arrays import Array
from embryo_core.imaging.crop import CropRule
from embryo_core.imaging.locate import Circle, Search, search_in

LOCATORS: dict[str, Callable[[Array], Search]] = {"texture-and-outline": search_in}


@dataclass(frozen=True)
class Preprocessing:
    """All that happens to a picture before an encoder sees it."""

    name: str
    working_side: int
    """A large picture is decoded smaller, but with no side shorter than this."""
    locator: str
    crop: CropRule
    picture_check: str
    """The folder of the weights that tell its crops of embryos from those of other things."""

    def locate(self, grey: Array) -> list[Circle]:
        """What may be embryos in a [height, width] picture, likeliest first."""
        return self.search(grey).likeliest_first()

    def search(self, grey: Array) -> Search:
        """Like `locate`, for a caller that needs the search's maps too."""
        return LOCATORS[self.locator](grey)

    @property
    def definition(self) -> dict[str, object]:
        """What a card records, so that a change under the same name is noticed."""
        return {"working_side": self.working_side, "locator": self.locator, **asdict(self.crop)}


CROP_1 = Preprocessing(
    name="crop-1",
    working_side=480,
    locator="texture-and-outline",
    crop=CropRule(margin=1.3, fade_from=1.3, fade_to=1.6, clip=3.0),
    picture_check="crop-1",
)
PREPROCESSINGS = {preprocessing.name: preprocessing for preprocessing in [CROP_1]}
DEFAULT_PREPROCESSING = CROP_1
"""What new models are trained with, and pictures are inspected with if no model wants them."""
