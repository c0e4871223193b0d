"""A published network, with its features pooled over the embryo."""

from pathlib import Path
from typing import Any

import numpy as np
import timm
import torch
from safetensors.torch import load_file
from timm.models import vision_transformer
from torch import Tensor, nn

from embryo_core.models.backbones import Backbone

# In embryo radii: a feature's mean is taken well inside the embryo, and its spread over all of it.
MEAN_RADII = 0.8
SPREAD_RADII = 1.1
LEAST_VARIANCE = 1e-8


class PooledBackbone(nn.Module):
    """Grey crops [n, side, side] to embeddings [n, features].

    Features are pooled over the embryo only. With the medium, the well and the class token left
    out, a model depends far less on whose microscope took the picture.
    """

    def __init__(self, backbone: Backbone, weights: Path) -> None:
        super().__init__()
        self.backbone = backbone
        state = load_file(weights)
        network: Any
        if self.backbone.is_transformer:
            network = timm.create_model(backbone.timm_name, img_size=backbone.side)
            # This resamples the position embeddings to the crop's side.
            state = vision_transformer.checkpoint_filter_fn(state, network)
        else:
            # A grey crop is the same in each colour, so one sum of their filters does the work.
            network = timm.create_model(backbone.timm_name, in_chans=1)
            first = f"{network.pretrained_cfg['first_conv']}.weight"
            state[first] = state[first].sum(1, keepdim=True)
        network.load_state_dict(state)
        if backbone.last_layer:
            # Only 1 × 1 convolutions follow, so the cells that are not pooled need none of them.
            network.blocks[-1][-1].conv_pwl.register_forward_pre_hook(self._pooled_cells)
        self.network = network

    def forward(self, crops: Tensor) -> Tensor:
        last, feature_maps = self.network.forward_intermediates(
            crops[:, None].expand(-1, 3 if self.backbone.is_transformer else 1, -1, -1),
            indices=list(self.backbone.layers),
            norm=self.backbone.is_transformer,
        )
        pooled = []
        for feature_map in feature_maps:
            cells = feature_map.flatten(2)
            side = int(feature_map.shape[-1])
            pooled.append(_average(cells, self._disc(side, MEAN_RADII)))
            if self.backbone.spreads:
                whole = self._disc(side, SPREAD_RADII)
                centred = cells - _average(cells, whole)[..., None]
                pooled.append((_average(centred**2, whole) + LEAST_VARIANCE).sqrt())
        if self.backbone.last_layer:
            pooled.append(last.mean((2, 3)))
        return torch.cat(pooled, 1)

    def _pooled_cells(self, _: nn.Module, inputs: tuple[Tensor]) -> Tensor:
        """From a map [n, features, side, side] to the embryo's part, [n, features, 1, cells]."""
        (feature_map,) = inputs
        inside = self._disc(int(feature_map.shape[-1]), MEAN_RADII).nonzero()[:, 0]
        return feature_map.flatten(2)[:, :, None, inside]

    def _disc(self, side: int, radii: float) -> Tensor:
        """[side × side]: weights that average a map over the cells within so many embryo radii."""
        axis = ((np.arange(side) + 0.5) / side * 2 - 1) * self.backbone.pooling_margin
        inside = np.hypot(axis[:, None], axis).ravel() < radii
        return torch.tensor(inside / inside.sum(), dtype=torch.float32)


def _average(cells: Tensor, weights: Tensor) -> Tensor:
    """From [n, features, cells] to [n, features]. ONNX Runtime is slow at `cells @ weights`."""
    return (weights[None] @ cells.transpose(1, 2))[:, 0]
