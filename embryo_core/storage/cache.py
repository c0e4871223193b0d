"""What has been computed from the originals: events, cut frames, inspections and embeddings.

None of it is record. Each entry is kept under an original's digest and a key that names all else
that it depends on, and any of it can be computed again.
"""

import io
import json
import zlib
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import NamedTuple

import numpy as np

from embryo_core.common import private
from embryo_core.common.files import File, digest_of
from embryo_core.imaging.checks import Inspection, PictureFault, PictureWarning
from embryo_core.imaging.locate import Circle
from embryo_core.imaging.preprocessing import Preprocessing
from embryo_core.intake.media.recordings import picture_file
from embryo_core.models.bundle import Model
from embryo_core.models.encoders import ENCODERS
from embryo_core.records.embryo import Embryo, Picture
from embryo_core.records.events import Event
from embryo_core.records.frames import Frame
from embryo_core.records.outline import Outline
from embryo_core.records.time_lapse import TimeLapse
from embryo_core.scoring.analysis import PictureAnalysis
from embryo_core.storage import originals
from embryo_core.storage.home import FRAMES
from embryo_core.storage.workspace import IN_LIST, Workspace, as_list
from embryo_core.time_lapse.events import Detection
from embryo_core.time_lapse.findings import FrameFindings
from embryo_core.time_lapse.moments import CutFrame, neighbourhoods

# Change one of these names when the code behind it gives other results.
INSPECTION = "inspection-4"
DETECTION = "events-2"
FINDINGS = "findings-1"
CUT = "cut-3"
# The second reader of these files gives other pixels for some. What came from others is kept.
READER = "reader-2"
READER_SUFFIXES = (".tif", ".tiff", ".png")
CUT_FOR = "cut-for/"
"""With an embryo's row number, under a frame's digest: frames have no rows to be found by."""


class Entry(NamedTuple):
    digest: str
    key: str
    data: bytes


class StoredCache:
    """The cache of a workspace, for the pictures and recordings that are stored in it."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace

    def load_analysis(self, analysis: PictureAnalysis, encoders: Iterable[str]) -> None:
        digest = analysis.picture.digest
        if stored := self.get(digest, _analysis_key(analysis, INSPECTION)):
            analysis.inspection = _read_inspection(stored)
        for encoder in encoders:
            if stored := self.get(digest, _analysis_key(analysis, ENCODERS[encoder].cache_key)):
                analysis.features[encoder] = np.load(io.BytesIO(stored))

    def save_analyses(self, analyses: Sequence[PictureAnalysis]) -> None:
        entries = []
        for analysis in analyses:
            for what, data in _serialised(analysis).items():
                entries.append(Entry(analysis.picture.digest, _analysis_key(analysis, what), data))
        self.put(entries)

    def load_detection(self, recording: TimeLapse, stage_model: Model) -> Detection | None:
        stored = self.get(recording.first_digest, _detection_key(recording, stage_model))
        if stored is None:
            return None
        fields = json.loads(stored)
        return Detection(
            stamped_hours={int(frame): hours for frame, hours in fields["stamped_hours"].items()},
            events={
                name: Event(event["frame"], event["confidence"])
                for name, event in fields["events"].items()
            },
        )

    def save_detection(
        self, recording: TimeLapse, stage_model: Model, detection: Detection
    ) -> None:
        key = _detection_key(recording, stage_model)
        self.put([Entry(recording.first_digest, key, json.dumps(asdict(detection)).encode())])

    def load_findings(self, recording: TimeLapse, stage_model: Model) -> FrameFindings:
        """Those of the longest beginning of the recording that has been analysed, if any has."""
        earlier = self._earlier_findings(recording, stage_model)
        stored = self.get(*earlier[-1]) if earlier else None
        return FrameFindings.from_bytes(stored) if stored else FrameFindings()

    def save_findings(
        self, recording: TimeLapse, stage_model: Model, findings: FrameFindings
    ) -> None:
        """In place of the earlier ones. They hold the last frame's pixels, so they go with it."""
        if not recording.frames:
            return
        contents = [frame.middle.content for frame in recording.frames]
        key = _findings_prefix(recording, stage_model) + _beginning_mark(contents, len(contents))
        digest = recording.frames[-1].middle.original.digest
        with self.workspace.writing():
            self.workspace.db.executemany(
                "DELETE FROM embeddings WHERE digest = ? AND kind = ?",
                self._earlier_findings(recording, stage_model),
            )
            self.put([Entry(digest, key, findings.to_bytes())])

    def _earlier_findings(self, recording: TimeLapse, stage_model: Model) -> list[tuple[str, str]]:
        """The digest and key for each beginning of the recording that has some, shortest first."""
        prefix = _findings_prefix(recording, stage_model)
        contents = [frame.middle.content for frame in recording.frames]
        digests = as_list({frame.middle.original.digest for frame in recording.frames})
        query = f"SELECT digest, kind FROM embeddings WHERE digest {IN_LIST} AND instr(kind, ?) = 1"
        by_length = {}
        for digest, key in self.workspace.db.execute(query, (digests, prefix)):
            length = int(key.rpartition("/")[2])
            if key == prefix + _beginning_mark(contents, length):
                by_length[length] = digest, key
        return [by_length[length] for length in sorted(by_length)]

    def load_frames(
        self, recording: TimeLapse, numbers: Collection[int], preprocessing: Preprocessing
    ) -> dict[int, CutFrame]:
        frames = {}
        for number, around in neighbourhoods(recording, numbers).items():
            stored = self.get(*_cut_key(recording, around, preprocessing))
            if stored is None:
                continue
            fields = json.loads(stored)
            frame, plane = around[fields["neighbour"]], fields["plane"]
            outline = Outline(*fields["outline"]) if fields["outline"] else None
            if file := self._frame_file(frame, plane, fields["digest"]):
                frames[number] = CutFrame(frame, plane, file, outline)
        return frames

    def save_frames(
        self, recording: TimeLapse, frames: dict[int, CutFrame], preprocessing: Preprocessing
    ) -> None:
        with self.workspace.writing():
            for number, around in neighbourhoods(recording, frames).items():
                cut = frames[number]
                original, place = cut.frame.shots[cut.plane]
                if place is not None and self._is_stored(original.digest):
                    self._write_frame(cut)
                fields = {
                    "neighbour": around.index(cut.frame),
                    "plane": cut.plane,
                    "outline": cut.outline,
                    "digest": "" if place is None else digest_of(cut.file.read()),
                }
                key = _cut_key(recording, around, preprocessing)
                self.put([Entry(*key, json.dumps(fields).encode())])

    def note_frames(self, embryo: Embryo, frames: Iterable[Picture]) -> None:
        """Remember that these were cut for the embryo, for `cohorts_with_frames`."""
        key = f"{CUT_FOR}{embryo.id}"
        digests = {frame.digest for frame in frames}
        new = [Entry(digest, key, b"") for digest in digests if self.get(digest, key) is None]
        if new:
            self.put(new)

    def cohorts_with_frames(self, digests: Iterable[str]) -> Iterator[tuple[str, int]]:
        """Each digest with each cohort that it was cut for, and whose recording still has it."""
        query = (
            "SELECT digest, cycle FROM embeddings"
            f" CROSS JOIN time_lapses ON embryo = CAST(substr(kind, {len(CUT_FOR) + 1}) AS INTEGER)"
            " CROSS JOIN embryos e ON e.id = embryo"
            f" WHERE digest {IN_LIST} AND kind GLOB '{CUT_FOR}*'"
            " AND gone IS NULL AND instr(frames, digest)"
        )
        yield from map(tuple, self.workspace.db.execute(query, (as_list(digests),)))

    def _write_frame(self, cut: CutFrame) -> None:
        path = self._frame_path(cut.frame, cut.plane)
        if path.is_file() and path.read_bytes() != cut.file.read():
            # The video was imported again and numbered anew, so this is another frame now.
            original, place = cut.frame.shots[cut.plane]
            query = "DELETE FROM embeddings WHERE digest = ? AND kind GLOB ?"
            self.workspace.db.execute(query, (original.digest, f"*/*/{place}"))
        private.write_whole(cut.file.open(), path)

    def _frame_file(self, frame: Frame, plane: int, digest: str) -> File | None:
        original, place = frame.shots[plane]
        if place is None:
            return picture_file(frame, plane)
        path = self._frame_path(frame, plane)
        is_whole = path.is_file() and digest_of(path.read_bytes()) == digest
        return File.on_disk(path, original.file.name) if is_whole else None

    def _frame_path(self, frame: Frame, plane: int) -> Path:
        original, place = frame.shots[plane]
        return self.workspace.path / FRAMES / original.digest / f"{place}_{plane}.png"

    def get(self, digest: str, key: str) -> bytes | None:
        return read(self.workspace, digest, key)

    def put(self, entries: list[Entry]) -> None:
        with self.workspace.writing():
            stored = set(filter(self._is_stored, {entry.digest for entry in entries}))
            write(self.workspace, [entry for entry in entries if entry.digest in stored])

    def _is_stored(self, digest: str) -> bool:
        """The patient may have been erased while something of theirs was being computed."""
        if originals.path_of(self.workspace, digest).is_file():
            return True
        # A file that is lost, and not erased, must not be analysed again at every visit.
        return digest in originals.digests_in_use(self.workspace)


def read(workspace: Workspace, digest: str, key: str) -> bytes | None:
    """None also for one that is damaged, so that it is computed again."""
    query = "SELECT CAST(data AS BLOB), checksum FROM embeddings WHERE digest = ? AND kind = ?"
    row = workspace.db.execute(query, (digest, key)).fetchone()
    return bytes(row[0]) if row and zlib.crc32(row[0]) == row[1] else None


def write(workspace: Workspace, entries: Iterable[Entry]) -> None:
    rows = [(*entry, zlib.crc32(entry.data)) for entry in entries]
    with workspace.writing():
        workspace.db.executemany("REPLACE INTO embeddings VALUES (?, ?, ?, ?)", rows)


def forget(workspace: Workspace, digests: Collection[str]) -> None:
    """Delete all that was computed from these originals."""
    among = f"FROM embeddings WHERE digest {IN_LIST}"
    if workspace.value(f"SELECT 1 {among} LIMIT 1", as_list(digests)):
        with workspace.writing():
            workspace.db.execute(f"DELETE {among}", (as_list(digests),))


def keep_only(workspace: Workspace, digests: set[str]) -> None:
    """Delete all that was computed from other originals than these."""
    forget(workspace, set(workspace.column("SELECT DISTINCT digest FROM embeddings")) - digests)


def _analysis_key(analysis: PictureAnalysis, what: str) -> str:
    picture = analysis.picture
    outline = ",".join(f"{value:.4f}" for value in picture.outline or ())
    key = f"{analysis.preprocessing.name}/{what}{_reader_mark(picture.file.name)}/{outline}"
    _, place, plane = picture.content
    if plane:
        key += f"/F{plane}"
    return key if place is None else f"{key}/{place}"


def _detection_key(recording: TimeLapse, stage_model: Model) -> str:
    hours = repr([frame.hours for frame in recording.frames])
    clock = digest_of(hours.encode())[:16]
    return f"{DETECTION}/{_model_mark(stage_model)}/{_frames_mark(recording)}/{clock}"


def _findings_prefix(recording: TimeLapse, stage_model: Model) -> str:
    return f"{FINDINGS}{_reader_mark(recording.name)}/{_model_mark(stage_model)}/"


def _model_mark(stage_model: Model) -> str:
    return f"{stage_model.card.preprocessing}/{stage_model.head.sha256[:16]}"


def _beginning_mark(contents: Sequence[str], length: int) -> str:
    return f"{digest_of(' '.join(contents[:length]).encode())[:16]}/{length}"


def _cut_key(
    recording: TimeLapse, around: list[Frame], preprocessing: Preprocessing
) -> tuple[str, str]:
    """It stays as the recording grows, once the frame has its neighbours."""
    shots = [(plane, shot.content) for frame in around for plane, shot in frame.shots.items()]
    mark = digest_of(repr(shots).encode())[:16] + _reader_mark(recording.name)
    return around[0].middle.original.digest, f"{preprocessing.name}/{CUT}/{mark}"


def _frames_mark(recording: TimeLapse) -> str:
    """Differs once a later export has added or changed a frame."""
    frames = " ".join([f"{frame.number}{frame.middle.content}" for frame in recording.frames])
    return digest_of(frames.encode())[:16] + _reader_mark(recording.name)


def _reader_mark(file_name: str) -> str:
    return f"+{READER}" if file_name.lower().endswith(READER_SUFFIXES) else ""


def _serialised(analysis: PictureAnalysis) -> dict[str, bytes]:
    parts = {}
    if analysis.inspection:
        parts[INSPECTION] = json.dumps(asdict(analysis.inspection), default=bytes.hex).encode()
    for encoder, features in analysis.features.items():
        saved = io.BytesIO()
        np.save(saved, features)
        parts[ENCODERS[encoder].cache_key] = saved.getvalue()
    return parts


def _read_inspection(stored: bytes) -> Inspection:
    fields = json.loads(stored)
    return Inspection(
        circle=Circle(**fields["circle"]) if fields["circle"] else None,
        fault=PictureFault(fields["fault"]) if fields["fault"] else None,
        read_error=fields["read_error"],
        warnings=[PictureWarning(warning) for warning in fields["warnings"]],
        diameter=fields["diameter"],
        fingerprint=bytes.fromhex(fields["fingerprint"]),
        sharpness=fields["sharpness"],
    )
