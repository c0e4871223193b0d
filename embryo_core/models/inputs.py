"""What a head is fed, stated exactly."""

import json
import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Final, Literal, TypedDict

from cachetools.func import lru_cache
from pydantic import JsonValue

from embryo_core.imaging.preprocessing import DEFAULT_PREPROCESSING, PREPROCESSINGS
from embryo_core.models.encoders import ENCODERS, backbone_of
from embryo_core.records.time_lapse import PAPER_OFFSETS, Offset
from embryo_core.records.timings import DIRECT_CLEAVAGE_HOURS, INTERVALS
from embryo_core.records.words import Moment, Slot

FACTORS: Final = "factors"
"""The input that holds the ten clinical factors."""
PREDICTORS: Final = "predictors"
"""The input of an estimate from published evidence, as `predictors.py` lays it out."""
TIMED: Final = "timings"
"""The input that holds an embryo's timings, in the order of the card's `timing_columns`."""
MORE_FACTORS: Final = "more_factors"
"""The input that holds a lab's further factors, in the order of the card's `more_factors`."""

Definitions = dict[str, dict[str, JsonValue]]
"""For the name of a preprocessing or an encoder, the numbers that it stands for."""


@dataclass(frozen=True)
class ModelInput:
    """One picture of an embryo, found and cropped one way, through one encoder.

    As text it is the name of the head's ONNX input. The card names the preprocessing.

    >>> str(ModelInput(Moment.BLASTOCYST, "dinov2", "crop-1"))
    'blastocyst.dinov2'
    """

    moment: Moment | None
    """None for a stage classifier, which takes a frame of any moment."""
    encoder: str
    preprocessing: str

    def __str__(self) -> str:
        return f"{self.moment or Slot.STAGE}.{self.encoder}"

    @classmethod
    def named(cls, name: str, preprocessing: str) -> "ModelInput":
        """Read an ONNX input's name. It raises ValueError if that is not one."""
        place, encoder = name.split(".")
        return cls(None if place == Slot.STAGE else Moment(place), encoder, preprocessing)


Input = ModelInput | Literal["factors", "predictors", "timings", "more_factors"]
NAMED_INPUTS: dict[str, Input] = {
    FACTORS: FACTORS,
    PREDICTORS: PREDICTORS,
    TIMED: TIMED,
    MORE_FACTORS: MORE_FACTORS,
}


def in_columns(values: Mapping[str, float], columns: Iterable[str]) -> list[float]:
    """One embryo's row of an input whose columns have names.

    >>> in_columns({"t3": 37.0}, ["t2", "t3"])
    [nan, 37.0]
    """
    return [values.get(name, math.nan) for name in columns]


@dataclass(frozen=True)
class Framing:
    """Which picture of an embryo is looked at, and how it is cropped."""

    moment: Moment
    offset: Offset
    """Where the moment lies in a time-lapse. It has no bearing on stills."""
    preprocessing: str

    @classmethod
    def usual(cls, moment: Moment) -> "Framing":
        """For a picture that no model asks for."""
        return cls(moment, PAPER_OFFSETS[moment], DEFAULT_PREPROCESSING.name)


class InputRecord(TypedDict):
    """The fields of a card that say how its pictures were prepared."""

    preprocessing: str
    backbones: dict[str, str]
    definitions: Definitions


def input_record(preprocessing: str, encoders: Iterable[str], timed: bool = False) -> InputRecord:
    """What a new card records of the preprocessing and encoders that its heads were fed by."""
    names = list(dict.fromkeys(encoders))
    backbones = filter(None, map(backbone_of, names))
    return InputRecord(
        preprocessing=preprocessing,
        backbones={backbone.name: backbone.sha256 for backbone in backbones},
        definitions=definitions_now(preprocessing, names, timed),
    )


def definitions_now(
    preprocessing: str, encoders: Iterable[str], timed: bool = False
) -> Definitions:
    """What the names mean in this release. It raises KeyError for one that is not here."""
    definitions = {name: ENCODERS[name].definition for name in encoders}
    definitions[preprocessing] = PREPROCESSINGS[preprocessing].definition
    if timed:
        definitions[TIMED] = {**INTERVALS, "direct_cleavage_hours": DIRECT_CLEAVAGE_HOURS}
    # As a card would give them back: with lists for tuples.
    as_stored: Definitions = json.loads(json.dumps(definitions))
    return as_stored


@lru_cache(maxsize=1)
def first_definitions() -> Definitions:
    """What the names meant in the first release, whose cards record no definitions."""
    definitions: Definitions = json.loads(
        Path(__file__).with_name("first_definitions.json").read_bytes()
    )
    return definitions
