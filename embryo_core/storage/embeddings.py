"""The cache of what was found in each picture. It can always be computed again."""

import io
import json
from collections.abc import Iterable, Sequence
from dataclasses import asdict

import numpy as np

from embryo_core.imaging.checks import Inspection
from embryo_core.imaging.crop import PREPROCESSING
from embryo_core.imaging.locate import Circle
from embryo_core.models.encoders import ENCODERS
from embryo_core.records.embryo import Picture
from embryo_core.scoring.analysis import PictureAnalysis
from embryo_core.storage.workspace import Workspace

INSPECTION = "inspection"


def _kind(picture: Picture, what: str) -> str:
    outline = ",".join(f"{value:.4f}" for value in picture.circle or ())
    return f"{PREPROCESSING}/{what}/{outline}"


class StoredEmbeddings:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace

    def _get(self, picture: Picture, what: str) -> bytes | None:
        query = "SELECT data FROM embeddings WHERE digest = ? AND kind = ?"
        return next(iter(self.workspace.column(query, picture.digest, _kind(picture, what))), None)

    def has(self, picture: Picture, encoders: Iterable[str]) -> bool:
        look = PictureAnalysis(picture)
        self.load(look, names := list(encoders))
        return bool(
            look.inspection and (look.inspection.refusal or len(look.features) == len(names))
        )

    def load(self, look: PictureAnalysis, encoders: Iterable[str]) -> None:
        if not (stored := self._get(look.picture, INSPECTION)):
            return
        fields = json.loads(stored)
        circle = fields["circle"] and Circle(**fields["circle"])
        look.inspection = Inspection(
            circle, fields["refusal"], fields["flags"], bytes.fromhex(fields["fingerprint"])
        )
        for name in encoders:
            if stored := self._get(look.picture, ENCODERS[name].key):
                look.features[name] = np.load(io.BytesIO(stored))

    def save(self, looks: Sequence[PictureAnalysis]) -> None:
        rows = []
        for look in looks:
            entries = {}
            if look.inspection:
                entries[INSPECTION] = json.dumps(
                    asdict(look.inspection), default=bytes.hex
                ).encode()
            for name, features in look.features.items():
                np.save(saved := io.BytesIO(), features)
                entries[ENCODERS[name].key] = saved.getvalue()
            rows += [
                (look.picture.digest, _kind(look.picture, what), data)
                for what, data in entries.items()
            ]
        with self.workspace.writing() as db:
            # The patient may have been erased while this was computed.
            db.executemany(
                "REPLACE INTO embeddings SELECT ?1, ?2, ?3 "
                "WHERE EXISTS (SELECT 1 FROM pictures WHERE digest = ?1)",
                rows,
            )
