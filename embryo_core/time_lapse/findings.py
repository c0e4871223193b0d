"""All that was read from a recording's pixels. It outlasts growth and a change of clock."""

import io
import json
from dataclasses import dataclass, field

import numpy as np

from embryo_core.imaging.locate import Circle
from embryo_core.time_lapse.classifying import Classification
from embryo_core.time_lapse.measures import Shown
from embryo_core.time_lapse.tracking import Sighting, Track


@dataclass
class FrameFindings:
    track: Track = field(default_factory=Track)
    classified: dict[str, Classification] = field(default_factory=dict)
    """By all that each depends on, but for the model."""

    def to_bytes(self) -> bytes:
        """A line of JSON, and then the latest frame's pixels. Every number comes back exactly."""
        track = self.track
        fields = {
            **vars(track),
            "latest": track.latest.circle if track.latest else None,
            "classified": self.classified,
        }
        pixels = io.BytesIO()
        if track.latest:
            np.save(pixels, track.latest.grey)
        return json.dumps(fields, default=vars).encode() + b"\n" + pixels.getvalue()

    @classmethod
    def from_bytes(cls, data: bytes) -> "FrameFindings":
        line, _, pixels = data.partition(b"\n")
        fields = json.loads(line)
        track = Track(
            contents=fields["contents"],
            sightings=[row and Sighting(Circle(**row[0]), *row[1:]) for row in fields["sightings"]],
            stamps=fields["stamps"],
            recent=[Circle(**circle) for circle in fields["recent"]],
        )
        if pixels:
            track.latest = Shown(np.load(io.BytesIO(pixels)), Circle(**fields["latest"]))
        return cls(track, {key: Classification(*row) for key, row in fields["classified"].items()})
