"""The frozen networks that turn a crop into an embedding."""

import os
import subprocess
import sys
import threading
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from embryo_core.common import paths
from embryo_core.common.arrays import Array
from embryo_core.common.errors import MISTAKE_STATUS, UserError
from embryo_core.common.files import digest_of_file
from embryo_core.common.progress import Progress, SetUpTask, unwatched
from embryo_core.models.sessions import Session, open_session

FOLDER_VARIABLE = "EMBRYO_BACKBONES"
EXPORTER = "embryo_core.training.export_backbone"
EXPORT_STEPS = 3
# A plain download that tells the hub nothing. Its other way, Xet, needs further hosts.
HUB_SETTINGS = {"HF_HUB_DISABLE_TELEMETRY": "1", "HF_HUB_DISABLE_XET": "1"}


@dataclass(frozen=True)
class Backbone:
    """A published network, and how its features are pooled. A name's meaning never changes."""

    name: str
    timm_name: str
    revision: str
    """The commit of its repository on the hub."""
    sha256: str
    """Of the published model.safetensors."""
    side: int
    """Of the crops that it takes, in pixels."""
    layers: tuple[int, ...]
    """The blocks or stages whose features are pooled."""
    is_transformer: bool = False
    """Whether it is one of timm's vision transformers, and not a convolutional network."""
    last_layer: bool = False
    """Whether a convolutional network's final features are pooled too."""
    spreads: bool = False
    """Whether each feature's spread over the embryo is kept beside its mean."""
    pooling_margin: float = 1.3
    """Half the crop's side in embryo radii, as the pooling takes it to be."""
    is_int8: bool = False
    """Whether its blocks multiply in 8-bit integers, which is over twice as fast."""

    @property
    def key(self) -> str:
        """Names the exported file and the cached embeddings."""
        return "-".join(map(str, (self.name, self.side, *self.layers, self.sha256[:12])))

    @property
    def path(self) -> Path:
        return paths.cache() / "backbones" / f"{self.key}.onnx"

    @property
    def digest_path(self) -> Path:
        """Holds the exported file's hash, which may differ from one computer to the next."""
        return self.path.with_suffix(".sha256")

    def is_exported(self) -> bool:
        """Whether the file is there, and is as it was written. An altered one may still run."""
        try:
            return self.digest_path.read_bytes() == digest_of_file(self.path).encode()
        except OSError:
            return False

    def embed(self, crops: Array) -> Array:
        """From normalised crops [n, side, side] to embeddings [n, features]."""
        # Integers are scaled by a whole batch's range, so a crop would depend on its neighbours.
        batches = np.split(crops, len(crops)) if self.is_int8 else [crops]
        return np.concatenate([session(self).run(None, {"crops": batch})[0] for batch in batches])


_DINOV2_TIMM_NAME = "vit_small_patch14_dinov2.lvd142m"
_DINOV2_REVISION = "4610ca143709d58a633b6397a74412c2c3842454"
_DINOV2_SHA256 = "04d27f3400d059fc0cfd7d17dd1909a75bf3ea8fb3eeb48b97cb99e57ee20081"

BACKBONES = {
    backbone.name: backbone
    for backbone in (
        Backbone(
            name="mobilenetv2",
            timm_name="mobilenetv2_100.ra_in1k",
            revision="5afa12513b048c79b9147a5d210e9bdc50035481",
            sha256="55ea4fb3a96010b933710ebf44fc965b070d5cd054d3f35e44f2d1320b4a714e",
            side=128,
            layers=(3,),
            last_layer=True,
        ),
        Backbone(
            name="dinov2",
            timm_name=_DINOV2_TIMM_NAME,
            revision=_DINOV2_REVISION,
            sha256=_DINOV2_SHA256,
            side=154,
            layers=(8, 11),
            is_transformer=True,
        ),
        Backbone(
            name="dinov2_int8",
            timm_name=_DINOV2_TIMM_NAME,
            revision=_DINOV2_REVISION,
            sha256=_DINOV2_SHA256,
            side=154,
            layers=(5, 8),
            is_transformer=True,
            spreads=True,
            is_int8=True,
        ),
        Backbone(
            name="dinov2_wide",
            timm_name=_DINOV2_TIMM_NAME,
            revision=_DINOV2_REVISION,
            sha256=_DINOV2_SHA256,
            side=224,
            layers=(5, 8, 11),
            is_transformer=True,
            spreads=True,
        ),
        Backbone(
            name="resnet50",
            timm_name="resnet50.a1_in1k",
            revision="767268603ca0cb0bfe326fa87277f19c419566ef",
            sha256="773525d5821de224f8f30c33377b7a795d7863e08522698200d3217d3f2a41bb",
            side=256,
            layers=(2, 3),
            spreads=True,
        ),
    )
}
BACKBONES["dinov2_wide_int8"] = replace(
    BACKBONES["dinov2_wide"], name="dinov2_wide_int8", is_int8=True
)

_sessions: dict[Path, Session] = {}
_lock = threading.Lock()


def session(backbone: Backbone, progress: Progress = unwatched) -> Session:
    """The backbone, ready to run. It is exported on first use, and again if it is damaged."""
    path = backbone.path
    if path not in _sessions:
        with _lock:
            if path not in _sessions:
                if not backbone.is_exported():
                    _export(backbone, progress)
                _sessions[path] = open_session(str(path))
    return _sessions[path]


def _export(backbone: Backbone, progress: Progress) -> None:
    """In a child process, so that scoring never loads torch. It prints one line a step."""
    command = [sys.executable, "-P", "-m", EXPORTER, backbone.name]
    environment = os.environ | HUB_SETTINGS
    progress(SetUpTask(f"Preparing {backbone.name}, once only"), 0, EXPORT_STEPS)
    last_line = ""
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as child:
        for step, line in enumerate(child.stdout or (), 1):
            last_line = line.strip()
            progress(SetUpTask(last_line[:70]), min(step, EXPORT_STEPS), EXPORT_STEPS + 1)
    if child.returncode == MISTAKE_STATUS:
        raise UserError(last_line)
    if child.returncode:
        raise UserError(f"Exporting {backbone.name} failed.")
