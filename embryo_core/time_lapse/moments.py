"""Cut the five moments out of a time-lapse."""

from collections.abc import Mapping, Sequence
from dataclasses import astuple, replace

from embryo_core.common.errors import UnusablePictureError
from embryo_core.common.progress import Progress, unwatched
from embryo_core.imaging.locate import Circle, locate
from embryo_core.intake.media.recordings import as_file, read_frames
from embryo_core.models.bundle import ActiveModels
from embryo_core.records.embryo import Embryo, Picture
from embryo_core.records.time_lapse import LAST_FRAME, MOMENT_OFFSETS, Offsets, TimeLapse
from embryo_core.records.words import STAGE, Moment, Species
from embryo_core.scoring.scorer import check_usable
from embryo_core.time_lapse.events import analyse
from embryo_core.time_lapse.tracking import settled

NEIGHBOURS = 2


def moment_frames(embryo: Embryo, offsets: Offsets = MOMENT_OFFSETS) -> dict[Moment, int]:
    """The frame of each moment that the recording reaches."""
    if not (recording := embryo.time_lapse):
        return {}
    events = recording.settled_events(embryo.facts)
    frames = {
        moment: recording.frame_after(events.get(event), hours)
        for moment, (event, hours) in offsets.items()
    }
    return {moment: frame for moment, frame in frames.items() if frame is not None}


def cut_frames(
    recording: TimeLapse, numbers: Sequence[int], steady: bool = True
) -> dict[int, Picture]:
    """Pictures of the frames, or of a readable neighbour. With `steady`, each is outlined with
    its neighbours' help, so that one frame's mistake does not spoil the crop."""
    place = {frame.number: index for index, frame in enumerate(recording.frames)}
    reach = NEIGHBOURS * (steady and len(place) > 60)
    around = {
        n: [f.number for f in recording.frames[max(place[n] - reach, 0) : place[n] + reach + 1]]
        for n in numbers
        if n in place
    }
    circles: dict[int, Circle] = {}
    pictures: dict[int, Picture] = {}
    for frame, pixels in read_frames(recording, {n for own in around.values() for n in own}):
        try:
            if reach:
                circles[frame.number] = locate(pixels(480))[0]
            pictures[frame.number] = Picture(
                as_file(recording, frame, pixels), frame=frame.number, digest=frame.digest
            )
        except UnusablePictureError:
            continue
    cut = {}
    for number, own in around.items():
        if readable := sorted((n for n in own if n in pictures), key=lambda n: abs(n - number)):
            outline = astuple(settled([circles[n] for n in readable]))[:3] if reach else None
            cut[number] = replace(
                pictures[readable[0]],
                frame=number,
                stated=True,
                circle=outline,
                from_time_lapse=True,
            )
    return cut


def cut_moments(embryo: Embryo, offsets: Offsets = MOMENT_OFFSETS) -> None:
    """Bring the pictures from the embryo's time-lapse in line with its events."""
    if not (recording := embryo.time_lapse):
        return
    frames = moment_frames(embryo, offsets)
    kept = [p for p in embryo.pictures if not p.from_time_lapse or frames.get(p.moment) == p.frame]
    missing = {
        m: f
        for m, f in frames.items()
        if not any(p.from_time_lapse and p.moment == m for p in kept)
    }
    cut = cut_frames(recording, list(missing.values())) if missing else {}
    for moment, frame in missing.items():
        if frame in cut:
            hours = recording.hours_at(frame)
            day = round(hours / 24) if hours and offsets[moment][0] == LAST_FRAME else None
            kept.append(replace(cut[frame], moment=moment, day=day))
    embryo.pictures = kept


def offsets_of(panel: ActiveModels, species: Species | None) -> Offsets:
    """Each moment where its model was trained to look: at the paper's offset or the lab's own."""
    own: Mapping[Moment, Sequence[object]] = {
        moment: model.card.settings["offsets"][moment]
        for moment in Moment
        if (model := panel.get((species or Species.HUMAN, moment)))
        and moment in model.card.settings.get("offsets", {})
    }
    return MOMENT_OFFSETS | {
        moment: (str(event), float(str(hours))) for moment, (event, hours) in own.items()
    }


def find_events(embryo: Embryo, panel: ActiveModels, progress: Progress = unwatched) -> None:
    """Analyse the embryo's time-lapse, if that is still to do and its species has a stage model."""
    model = panel.get((embryo.species or Species.HUMAN, STAGE))
    if model and embryo.time_lapse and not embryo.time_lapse.analysed:
        check_usable(model.card)
        analyse(embryo.time_lapse, model, progress)


def read_time_lapses(
    embryos: Sequence[Embryo], panel: ActiveModels, progress: Progress = unwatched
) -> None:
    recorded = [embryo for embryo in embryos if embryo.time_lapse]
    for done, embryo in enumerate(recorded):
        progress("Finding events", done, len(recorded))
        find_events(embryo, panel, progress)
        cut_moments(embryo, offsets_of(panel, embryo.species))
