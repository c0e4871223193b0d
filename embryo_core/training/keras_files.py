"""Read the weights in Keras 2's HDF5 files into PyTorch modules. Nothing in a file is run."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import h5py
import numpy as np
import timm
import torch
from torch import Tensor, nn

# Far more than any layer that is read here has.
MOST_WEIGHTS = 5_000_000
FIRST_DENSE_LAYER = "dense"
BATCH_NORM_NAMES = {
    "weight": "gamma",
    "bias": "beta",
    "running_mean": "moving_mean",
    "running_var": "moving_variance",
}


class Dense(NamedTuple):
    """A dense layer's numbers."""

    weight: Tensor
    """[outputs, inputs]."""
    bias: Tensor
    """[outputs]."""

    def as_module(self) -> nn.Linear:
        outputs, inputs = self.weight.shape
        layer = nn.Linear(inputs, outputs)
        layer.load_state_dict({"weight": self.weight, "bias": self.bias})
        return layer


def read_dense(path: Path) -> Dense:
    """A saved model's first dense layer."""
    with h5py.File(path, "r") as file:
        layer = file["model_weights"][FIRST_DENSE_LAYER][FIRST_DENSE_LAYER]
        return Dense(_tensor(layer["kernel:0"]).T, _tensor(layer["bias:0"]))


def read_activation(path: Path) -> str | None:
    """Keras' name for the activation of a saved model's first dense layer."""
    with h5py.File(path, "r") as file:
        model = json.loads(file.attrs["model_config"])
    layers = {layer["name"]: layer for layer in _layer_configs(model)}
    activation: str | None = layers[FIRST_DENSE_LAYER].get("activation")
    return activation


def read_mobilenet(path: Path) -> nn.Module:
    """Keras' MobileNetV2 without its top.

    timm's is the same once padding and epsilon are TensorFlow's. Their layers pair up in order.
    """
    network = timm.create_model(
        "mobilenetv2_100", num_classes=0, pad_type="same", bn_eps=1e-3, exportable=True
    )
    modules = [
        module for module in network.modules() if isinstance(module, nn.Conv2d | nn.BatchNorm2d)
    ]
    with h5py.File(path, "r") as file:
        root = file.get("model_weights", file)
        layers = [_weights_by_name(root[name]) for name in root.attrs["layer_names"]]
        with_weights = [weights for weights in layers if weights]
        for module, weights in zip(modules, with_weights[: len(modules)], strict=True):
            _load(module, weights)
    return network


def _load(module: nn.Conv2d | nn.BatchNorm2d, weights: dict[str, Any]) -> None:
    if isinstance(module, nn.BatchNorm2d):
        state = {ours: _tensor(weights[theirs]) for ours, theirs in BATCH_NORM_NAMES.items()}
        module.load_state_dict(state, strict=False)
        return
    (kernel,) = weights.values()
    # Keras has [height, width, inputs, outputs], and for a depthwise layer [..., channels, 1].
    axes = (2, 3, 0, 1) if module.groups > 1 else (3, 2, 0, 1)
    module.load_state_dict({"weight": _tensor(kernel).permute(axes)})


def _weights_by_name(layer: Any) -> dict[str, Any]:
    """A layer's datasets, under "kernel" for the stored name "Conv1/kernel:0"."""
    weights = {}
    for stored in layer.attrs["weight_names"]:
        name = stored.decode() if isinstance(stored, bytes) else str(stored)
        weights[name.rpartition("/")[2].partition(":")[0]] = layer[stored]
    return weights


def _layer_configs(model: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """Of the model and of every layer in it, however deeply nested."""
    yield model["config"]
    for layer in model["config"].get("layers", ()):
        yield from _layer_configs(layer)


def _tensor(dataset: Any) -> Tensor:
    """It refuses a dataset that is huge, or whose numbers lie in another file."""
    if dataset.size > MOST_WEIGHTS or dataset.external or dataset.is_virtual:
        raise ValueError("not a plain layer")
    return torch.from_numpy(np.asarray(dataset, np.float32))
