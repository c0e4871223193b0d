"""The frozen networks that turn a crop into an embedding."""

import os
import subprocess
import sys
import threading
from dataclasses import dataclass
from pathlib import Path

from embryo_core.common import paths
from embryo_core.common.errors import UserError
from embryo_core.common.progress import Progress, unwatched
from embryo_core.models.sessions import Session, open_session

FOLDER_VARIABLE = "EMBRYO_BACKBONES"
EXPORT_STEPS = 3


@dataclass(frozen=True)
class Backbone:
    name: str
    timm_name: str
    sha256: str
    """Of the published model.safetensors."""
    side: int
    layers: tuple[int, ...]
    """The blocks or stages whose features are pooled."""
    last_layer: bool = False
    """Whether a convolutional network's final features are pooled too."""
    spreads: bool = False
    """Whether each feature's spread over the embryo is kept beside its mean."""

    @property
    def key(self) -> str:
        """Names the exported file and the cached embeddings."""
        return "-".join(map(str, (self.name, self.side, *self.layers, self.sha256[:12])))

    @property
    def path(self) -> Path:
        return paths.cache() / "backbones" / f"{self.key}.onnx"


_MOBILENET = (
    "mobilenetv2_100.ra_in1k",
    "55ea4fb3a96010b933710ebf44fc965b070d5cd054d3f35e44f2d1320b4a714e",
)
_DINO = (
    "vit_small_patch14_dinov2.lvd142m",
    "04d27f3400d059fc0cfd7d17dd1909a75bf3ea8fb3eeb48b97cb99e57ee20081",
)
_RESNET = (
    "resnet50.a1_in1k",
    "773525d5821de224f8f30c33377b7a795d7863e08522698200d3217d3f2a41bb",
)
BACKBONES = {
    backbone.name: backbone
    for backbone in (
        Backbone("mobilenetv2", *_MOBILENET, 128, (3,), last_layer=True),
        Backbone("dinov2", *_DINO, 154, (8, 11)),
        Backbone("dinov2_wide", *_DINO, 224, (5, 8, 11), spreads=True),
        Backbone("resnet50", *_RESNET, 256, (2, 3), spreads=True),
    )
}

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
    command = [sys.executable, "-P", "-m", "embryo_core.training.export_backbone", backbone.name]
    line = ""
    progress(f"Preparing {backbone.name}, once only", 0, EXPORT_STEPS)
    quiet = os.environ | {"HF_HUB_DISABLE_TELEMETRY": "1"}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=quiet) as child:
        for step, line in enumerate(child.stdout or (), 1):
            progress(line.strip()[:70], min(step, EXPORT_STEPS), EXPORT_STEPS + 1)
    if child.returncode:
        raise UserError(
            line.strip() if child.returncode == 2 else f"Exporting {backbone.name} failed."
        )
