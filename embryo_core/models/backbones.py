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
from embryo_core.common.errors import UserError
from embryo_core.common.progress import Progress, SetUpTask, unwatched
from embryo_core.models.sessions import Session, open_session

FOLDER_VARIABLE = "EMBRYO_BACKBONES"
EXPORTER = "embryo_core.training.export_backbone"
EXPORT_STEPS = 3
USER_ERROR_STATUS = 2


@dataclass(frozen=True)
class Backbone:
    """A published network, and how its features are pooled. A name's meaning never changes."""

    name: str
    timm_name: str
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

    def embed(self, crops: Array) -> Array:
        """From normalised crops [n, side, side] to embeddings [n, features]."""
        # Integers are scaled by a whole batch's range, so a crop would depend on its neighbours.
        batches = np.split(crops, len(crops)) if self.is_int8 else [crops]
        return np.concatenate([session(self).run(None, {"crops": batch})[0] for batch in batches])


_DINOV2_TIMM_NAME = "vit_small_patch14_dinov2.lvd142m"
_DINOV2_SHA256 = "04d27f3400d059fc0cfd7d17dd1909a75bf3ea8fb3eeb48b97cb99e57ee20081"

BACKBONES = {
    backbone.name: backbone
    for backbone in (
        Backbone(
            name="mobilenetv2",
            timm_name="mobilenetv2_100.ra_in1k",
            sha256="55ea4fb3a96010b933710ebf44fc965b070d5cd054d3f35e44f2d1320b4a714e",
            side=128,
            layers=(3,),
            last_layer=True,
        ),
        Backbone(
            name="dinov2",
            timm_name=_DINOV2_TIMM_NAME,
            sha256=_DINOV2_SHA256,
            side=154,
            layers=(8, 11),
            is_transformer=True,
        ),
        Backbone(
            name="dinov2_int8",
            timm_name=_DINOV2_TIMM_NAME,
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
            sha256=_DINOV2_SHA256,
            side=224,
            layers=(5, 8, 11),
            is_transformer=True,
            spreads=True,
        ),
        Backbone(
            name="resnet50",
            timm_name="resnet50.a1_in1k",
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
    """The backbone, ready to run. On first use it is downloaded and exported."""
    path = backbone.path
    if path not in _sessions:
        with _lock:
            if not path.exists():
                _export(backbone, progress)
            if path not in _sessions:
                _sessions[path] = open_session(str(path))
    return _sessions[path]


def _export(backbone: Backbone, progress: Progress) -> None:
    """In a child process, so that scoring never loads torch. It prints one line a step."""
    command = [sys.executable, "-P", "-m", EXPORTER, backbone.name]
    environment = os.environ | {"HF_HUB_DISABLE_TELEMETRY": "1"}
    progress(SetUpTask(f"Preparing {backbone.name}, once only"), 0, EXPORT_STEPS)
    last_line = ""
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as child:
        for step, line in enumerate(child.stdout or (), 1):
            last_line = line.strip()
            progress(SetUpTask(last_line[:70]), min(step, EXPORT_STEPS), EXPORT_STEPS + 1)
    if child.returncode == USER_ERROR_STATUS:
        raise UserError(last_line)
    if child.returncode:
        raise UserError(f"Exporting {backbone.name} failed.")
