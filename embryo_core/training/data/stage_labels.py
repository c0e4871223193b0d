"""Pictures with a known stage: stills of a stated moment, and frames around events that people
gave."""

from collections.abc import Sequence

import numpy as np

from embryo_core.common.progress import Progress
from embryo_core.records.embryo import Embryo, Picture
from embryo_core.records.time_lapse import Source
from embryo_core.records.words import STAGES
from embryo_core.scoring.analysis import Cache, PictureAnalysis, look_at
from embryo_core.time_lapse.moments import cut_frames

# Each event, the stage that it begins, and for how many hours that safely holds if the next is
# unknown.
STAGE_FROM = {
    "tPB2": ("no_pn", 1),
    "tPNa": ("pn", 8),
    "tPNf": ("no_pn", 1),
    "t2": ("two_cell", 4),
    "t3": ("four_cell", 0),
    "t4": ("four_cell", 5),
    **{f"t{cells}": ("eight_cell", 0) for cells in range(5, 8)},
    "t8": ("eight_cell", 5),
    "t9": ("sixteen_cell", 5),
    "tM": ("morula", 3),
    "tSB": ("early_blastocyst", 3),
    "tB": ("blastocyst", 4),
    "tEB": ("blastocyst", 4),
}
# The stage that an event ends, for a few hours before it.
STAGE_BEFORE = {"tPNf": "pn", "t9": "eight_cell", "tSB": "morula"}
FRAMES_A_STAGE = 6


def frame_stages(embryo: Embryo) -> dict[int, str]:
    """Detected events label nothing: a model must not learn from its own guesses."""
    if not (recording := embryo.time_lapse):
        return {}
    events = recording.settled_events(embryo.facts)
    given = {
        n: e.frame
        for n in STAGE_FROM
        if (e := events.get(n)) and e.frame is not None and e.source != Source.DETECTED
    }
    is_whole_table = any(event.source == Source.SHEET for event in recording.events.values())
    hours = {f.number: f.number / 4 if f.hours is None else f.hours for f in recording.frames}
    stages = {}
    for name, start in given.items():
        later = min((frame for frame in given.values() if frame > start), default=np.inf)
        began = hours.get(start, start / 4)
        stage, holds = STAGE_FROM[name]
        for number, at in hours.items():
            if start <= number < later and (
                at - began <= holds or (is_whole_table and later < np.inf)
            ):
                stages[number] = stage
            elif name in STAGE_BEFORE and 0.5 <= began - at <= 3:
                stages.setdefault(number, STAGE_BEFORE[name])
    return stages


def stages_of(embryo: Embryo) -> set[str]:
    stills = {str(p.moment) for p in embryo.pictures if p.stated and not p.from_time_lapse}
    return stills | set(frame_stages(embryo).values())


def labelled_pictures(embryo: Embryo) -> list[tuple[str, Picture]]:
    stills = {p.moment: p for p in reversed(embryo.pictures) if p.stated and not p.from_time_lapse}
    labelled = [(str(moment), picture) for moment, picture in stills.items()]
    if embryo.time_lapse and (stages := frame_stages(embryo)):
        numbers = [
            n for stage in STAGES for n in thinned([n for n, own in stages.items() if own == stage])
        ]
        labelled += [
            (stages[n], p) for n, p in cut_frames(embryo.time_lapse, numbers, steady=False).items()
        ]
    return labelled


def thinned(numbers: Sequence[int]) -> list[int]:
    """Spread evenly: neighbouring frames teach the same thing."""
    picks = np.linspace(0, len(numbers) - 1, min(len(numbers), FRAMES_A_STAGE)).round().astype(int)
    return [sorted(numbers)[index] for index in picks]


def labelled_looks(
    embryos: Sequence[Embryo],
    encoder: str,
    cache: Cache | None,
    progress: Progress,
    stages: Sequence[str] = STAGES,
) -> list[tuple[int, str, PictureAnalysis]]:
    """Each usable labelled picture, with its embryo's place in the list."""
    found = []
    for start in range(0, len(embryos), 32):
        progress("Reading pictures", start, len(embryos))
        own = [
            (i, *pair)
            for i, e in enumerate(embryos[start : start + 32], start)
            for pair in labelled_pictures(e)
            if pair[0] in stages
        ]
        looks = look_at([(picture, [encoder]) for *_, picture in own], cache, training=True)
        found += [
            (i, stage, look)
            for (i, stage, _), look in zip(own, looks, strict=True)
            if not look.refusal
        ]
    return found
