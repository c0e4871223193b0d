"""Fetch a backbone's weights, check them and export it. Run as a child process."""

import logging
import os
import sys
from pathlib import Path
from typing import Any

import numpy as np
import timm
import torch
from filelock import FileLock
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from timm.models import vision_transformer
from torch import Tensor, nn

from embryo_core.common.errors import UserError
from embryo_core.common.files import digest_of
from embryo_core.imaging.crop import MARGIN
from embryo_core.models.backbones import BACKBONES, FOLDER_VARIABLE, Backbone
from embryo_core.training.export import to_onnx

WEIGHTS = "model.safetensors"
INSIDE, WHOLE = 0.8, 1.1


class Pooled(nn.Module):
    """Grey crops [n, side, side] to embeddings [n, features].

    Features are pooled over the embryo only. With the medium, the well and the class token left
    out, a model depends far less on whose microscope took the picture.
    """

    def __init__(self, backbone: Backbone, weights: Path) -> None:
        super().__init__()
        self.backbone, self.is_transformer = backbone, backbone.timm_name.startswith("vit")
        size: dict[str, Any] = {"img_size": backbone.side} if self.is_transformer else {}
        network: Any = timm.create_model(backbone.timm_name, **size)
        self.network = network
        state = load_file(weights)
        if self.is_transformer:
            state = vision_transformer.checkpoint_filter_fn(state, network)
        self.network.load_state_dict(state)

    def forward(self, crops: Tensor) -> Tensor:
        last, maps = self.network.forward_intermediates(
            crops[:, None].expand(-1, 3, -1, -1),
            indices=list(self.backbone.layers),
            norm=self.is_transformer,
        )
        pooled = []
        for features in maps + [last] * self.backbone.last_layer:
            cells, side = features.flatten(2), int(features.shape[-1])
            pooled.append(cells @ _disc(side, INSIDE))
            if self.backbone.spreads:
                centred = cells - (cells @ _disc(side, WHOLE))[..., None]
                pooled.append((centred**2 @ _disc(side, WHOLE) + 1e-8).sqrt())
        return torch.cat(pooled, 1)


def _disc(side: int, radii: float) -> Tensor:
    """Weights that average a feature map over the cells within so many embryo radii."""
    axis = ((np.arange(side) + 0.5) / side * 2 - 1) * MARGIN
    inside = np.hypot(axis[:, None], axis).ravel() < radii
    return torch.tensor(inside / inside.sum(), dtype=torch.float32)


def find_weights(backbone: Backbone) -> Path:
    advice = (
        f"Download {WEIGHTS} from https://huggingface.co/timm/{backbone.timm_name} on any computer,"
        f" save it as FOLDER/{backbone.timm_name}/{WEIGHTS}, and set {FOLDER_VARIABLE} to FOLDER."
    )
    if folder := os.environ.get(FOLDER_VARIABLE):
        path = Path(folder, backbone.timm_name, WEIGHTS)
        if not path.is_file():
            raise UserError(f"There is no {path}. {advice}")
    else:
        try:
            path = Path(hf_hub_download(f"timm/{backbone.timm_name}", WEIGHTS))
        except Exception as error:  # Its HTTP client's errors share no base with its own.
            raise UserError(f"{backbone.name} could not be downloaded. {advice}") from error
    if digest_of(path.read_bytes()) != backbone.sha256:
        raise UserError(f"{path} does not have the recorded hash. {advice}")
    return path


def export(backbone: Backbone) -> None:
    backbone.path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(backbone.path.with_suffix(".lock")):
        if backbone.path.exists():
            return
        print(f"Fetching {backbone.name}, once only", flush=True)
        weights = find_weights(backbone)
        print(f"Exporting {backbone.name} to ONNX, once only", flush=True)
        crops = torch.randn(3, backbone.side, backbone.side, generator=torch.manual_seed(0))
        draft = backbone.path.with_suffix(".part")
        draft.write_bytes(to_onnx(Pooled(backbone, weights), {"crops": crops}, tolerance=2e-3))
        draft.replace(backbone.path)


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    try:
        export(BACKBONES[sys.argv[1]])
    except UserError as error:
        print(error)
        sys.exit(2)
