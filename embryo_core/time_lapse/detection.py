"""Give a recording its detected events, from a cache where there is one."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, Protocol

from embryo_core.common.parallel import in_parallel
from embryo_core.common.progress import Progress, unwatched
from embryo_core.models.active import ActiveModels
from embryo_core.models.bundle import Model
from embryo_core.models.encoders import ENCODERS
from embryo_core.records.embryo import Embryo
from embryo_core.records.events import LAST_FRAME, Source
from embryo_core.records.time_lapse import ClockSource, TimeLapse
from embryo_core.records.words import Slot
from embryo_core.time_lapse.events import Detection, detect
from embryo_core.time_lapse.findings import FrameFindings

FINDING_EVENTS = "Finding events"
# Each uses every core for its frames, but only one for its decoding.
RECORDINGS_AT_ONCE = 2


class _Job(NamedTuple):
    recording: TimeLapse
    stage_model: Model
    findings: FrameFindings


class DetectionCache(Protocol):
    def load_detection(self, recording: TimeLapse, stage_model: Model) -> Detection | None: ...

    def save_detection(
        self, recording: TimeLapse, stage_model: Model, detection: Detection
    ) -> None: ...

    def load_findings(self, recording: TimeLapse, stage_model: Model) -> FrameFindings: ...

    def save_findings(
        self, recording: TimeLapse, stage_model: Model, findings: FrameFindings
    ) -> None: ...


def add_events(
    embryos: Sequence[Embryo],
    models: ActiveModels,
    cache: DetectionCache | None = None,
    progress: Progress = unwatched,
) -> None:
    """Add detected events and stamped hours to the embryos' recordings, in memory only."""
    waiting = add_cached_events(embryos, models, cache)

    def jobs() -> Iterator[_Job]:
        for recording, stage_model in waiting:
            stage_model.card.check_usable()
            ENCODERS[stage_model.picture_inputs[0].encoder].prepare(progress)
            findings = cache.load_findings(recording, stage_model) if cache else FrameFindings()
            yield _Job(recording, stage_model, findings)

    if waiting:
        progress(FINDING_EVENTS, 0, len(waiting))
    detected = in_parallel(lambda job: (job, detect(*job)), jobs(), RECORDINGS_AT_ONCE)
    for done, ((recording, stage_model, findings), detection) in enumerate(detected, 1):
        progress(FINDING_EVENTS, done, len(waiting))
        if cache:
            cache.save_findings(recording, stage_model, findings)
            cache.save_detection(recording, stage_model, detection)
        _apply(detection, recording)


def add_cached_events(
    embryos: Sequence[Embryo], models: ActiveModels, cache: DetectionCache | None
) -> list[tuple[TimeLapse, Model]]:
    """The quick part of `add_events`. Returns what is left: each recording, with its model."""
    waiting = []
    for embryo in embryos:
        recording = embryo.time_lapse
        stage_model = models.get(embryo.species_or_human, Slot.STAGE)
        if recording is None or recording.analysed or stage_model is None:
            continue
        if cache and (detection := cache.load_detection(recording, stage_model)):
            _apply(detection, recording)
        else:
            waiting.append((recording, stage_model))
    return waiting


def _apply(detection: Detection, recording: TimeLapse) -> None:
    """What a person or a table gave stands."""
    if detection.stamped_hours:
        recording.set_hours(detection.stamped_hours, ClockSource.STAMPS)
    given = {
        name: event
        for name, event in recording.events.items()
        if event.source is not Source.DETECTED
    }
    detected = detection.events
    if any(event.source is Source.SHEET for event in given.values()):
        # A table of phases is the whole story of the frames that it came with.
        detected = {name: detected[name] for name in detected.keys() & {LAST_FRAME, *given}}
    standing = {
        name: event
        for name, event in given.items()
        if not (name in detected and event.yields_to(detected[name]))
    }
    recording.events = detected | standing
    recording.analysed = True
