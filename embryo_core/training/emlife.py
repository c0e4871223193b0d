"""Convert a user's own copy of the heads that Mapstone et al.

published (github.com/CMapstone/eMLife).
"""

import json
from collections.abc import Iterator
from datetime import date
from pathlib import Path
from typing import Any

import numpy as np
import timm
import torch
from torch import Tensor, nn

from embryo_core.common.errors import UserError
from embryo_core.common.files import digest_of
from embryo_core.imaging.crop import PREPROCESSING
from embryo_core.models.archive import Contents
from embryo_core.models.card import Card, Head
from embryo_core.records.words import Moment, Species
from embryo_core.training.export import to_onnx

FOLDERS = dict(zip(Moment, ("PN", "2cell", "4cell", "9cell", "blastocyst"), strict=True))
THROUGH_STAGE_LAYER = (Moment.PN, Moment.FOUR_CELL)
STAGE_MODEL = "transfermodel/model640.h5"
WEIGHTS = "mobilenet_v2_weights_tf_dim_ordering_tf_kernels_1.0_224_no_top.h5"
WEIGHTS_URL = f"https://storage.googleapis.com/tensorflow/keras-applications/mobilenet_v2/{WEIGHTS}"
MEMBERS, THRESHOLD = 50, 0.83
ACTIVATIONS = {
    "linear": nn.Identity,
    "relu": nn.ReLU,
    "sigmoid": nn.Sigmoid,
    "tanh": nn.Tanh,
    "elu": nn.ELU,
    "selu": nn.SELU,
    "swish": nn.SiLU,
    "softplus": nn.Softplus,
}
BATCH_NORM = {
    "weight": "gamma",
    "bias": "beta",
    "running_mean": "moving_mean",
    "running_var": "moving_variance",
}


class Published(nn.Module):
    """Flat RGB of 224×224 to each head's probability of live birth."""

    def __init__(self, *layers: nn.Module) -> None:
        super().__init__()
        self.layers = nn.Sequential(*layers)

    def forward(self, flat: Tensor) -> Tensor:
        return torch.sigmoid(
            self.layers(flat.reshape(-1, 224, 224, 3).permute(0, 3, 1, 2) / 127.5 - 1)
        )


def _open(path: Path) -> Any:
    try:
        import h5py
    except ImportError as error:
        raise UserError(
            'Converting eMLife needs h5py. In the clone, run: pip install ".[emlife]"'
        ) from error
    return h5py.File(path, "r")


def _array(dataset: Any) -> Tensor:
    if dataset.size > 5_000_000 or dataset.external or dataset.is_virtual:
        raise ValueError("not a plain layer")
    return torch.from_numpy(np.asarray(dataset, np.float32))


def _backbone(path: Path) -> nn.Module:
    """timm's MobileNetV2 is Keras' once padding and epsilon are TensorFlow's.

    Layers pair up in order.
    """
    network = timm.create_model(
        "mobilenetv2_100", num_classes=0, pad_type="same", bn_eps=1e-3, exportable=True
    )
    ours = [
        module for module in network.modules() if isinstance(module, nn.Conv2d | nn.BatchNorm2d)
    ]
    with _open(path) as file:
        root = file.get("model_weights", file)
        groups = [root[name] for name in root.attrs["layer_names"]]
        theirs = [
            {
                str(np.char.decode(n) if isinstance(n, bytes) else n)
                .split("/")[-1]
                .split(":")[0]: g[n]
                for n in g.attrs["weight_names"]
            }
            for g in groups
        ]
        for module, weights in zip(ours, list(filter(None, theirs))[: len(ours)], strict=True):
            if isinstance(module, nn.BatchNorm2d):
                module.load_state_dict(
                    {own: _array(weights[name]) for own, name in BATCH_NORM.items()}, strict=False
                )
            else:
                (kernel,) = weights.values()
                module.load_state_dict(
                    {
                        "weight": (
                            _array(kernel).permute(
                                (2, 3, 0, 1) if module.groups > 1 else (3, 2, 0, 1)
                            )
                        )
                    }
                )
    return network


def _dense(path: Path) -> tuple[Tensor, Tensor]:
    with _open(path) as file:
        layer = file["model_weights/dense/dense"]
        return _array(layer["kernel:0"]).T, _array(layer["bias:0"])


def _linear(weight: Tensor, bias: Tensor) -> nn.Linear:
    layer = nn.Linear(weight.shape[1], weight.shape[0])
    layer.load_state_dict({"weight": weight, "bias": bias})
    return layer


def _layers(config: dict[str, Any]) -> Iterator[dict[str, Any]]:
    yield config["config"]
    for layer in config["config"].get("layers", ()):
        yield from _layers(layer)


def _stage_layer(path: Path) -> list[nn.Module]:
    with _open(path) as file:
        activation = {
            own["name"]: own.get("activation")
            for own in _layers(json.loads(file.attrs["model_config"]))
        }["dense"]
    if activation not in ACTIVATIONS:
        raise UserError(
            f"{STAGE_MODEL} uses the activation {activation}, which cannot be converted."
        )
    return [_linear(*_dense(path)), ACTIVATIONS[activation]()]


def _heads(folder: Path) -> nn.Linear:
    """The second of two softmax units is the sigmoid of their difference."""
    heads = [_dense(folder / f"model{number}.h5") for number in range(MEMBERS)]
    return _linear(
        *(torch.stack([own[1] - own[0] for own in part]) for part in zip(*heads, strict=True))
    )


def convert(folder: Path, weights: Path | None, family: str, notes: list[str]) -> list[Contents]:
    models = next(
        (own for own in (folder / "models", folder) if (own / "blastocyst").is_dir()), None
    )
    if models is None:
        raise UserError(
            f"{folder} is neither a bundle (no card.json) nor a copy of eMLife (no"
            " models/blastocyst)."
        )
    weights = weights or next(
        (p for p in (folder / WEIGHTS, Path.home() / ".keras/models" / WEIGHTS) if p.is_file()),
        None,
    )
    if weights is None or not weights.is_file():
        raise UserError(
            f"eMLife needs Keras' own MobileNetV2 weights. Download {WEIGHTS_URL} and give it as"
            " --weights."
        )
    stage_model = next(
        (own / STAGE_MODEL for own in (models.parent, models) if (own / STAGE_MODEL).is_file()),
        None,
    )
    moments = [moment for moment in Moment if stage_model or moment not in THROUGH_STAGE_LAYER]
    if not stage_model:
        notes.append(f"{STAGE_MODEL} is missing, so the PN and 4cell models were not imported.")
    try:
        backbone, hidden = _backbone(weights), _stage_layer(stage_model) if stage_model else []
        return [
            _bundle(
                family,
                moment,
                Published(
                    backbone,
                    *hidden * (moment in THROUGH_STAGE_LAYER),
                    _heads(models / FOLDERS[moment]),
                ),
            )
            for moment in moments
        ]
    except (OSError, KeyError, ValueError, RuntimeError, IndexError) as error:
        raise UserError(
            f"The files are not laid out as eMLife's and Keras' are: {str(error)[:200]}"
        ) from error


def _bundle(family: str, moment: Moment, module: nn.Module) -> Contents:
    last = moment == Moment.BLASTOCYST
    name = f"{moment}.published_{'whole' if last else 'crop'}"
    onnx = to_onnx(
        module,
        {name: torch.randint(256, (3, 224 * 224 * 3), generator=torch.manual_seed(0)).float()},
    )
    card = Card(
        name=f"{family}-{moment}",
        created=date.today().isoformat(),
        recipe="emlife",
        species=Species.HUMAN,
        moment=moment,
        main=moment,
        target="live_birth",
        predicts="Live birth, uncalibrated: the score is not a chance.",
        score_name="Uncalibrated eMLife score",
        population="fresh ICSI transfers at one clinic",
        data="700 transferred embryos of Mapstone et al. 2024, by its authors' account.",
        licence="None was published. This is the lab's own conversion; do not pass it on.",
        caveats=["It has not been tested here. Evaluate it on your own outcomes."],
        preprocessing=PREPROCESSING,
        backbones={},
        seed=0,
        heads=[Head(slot=moment, inputs=[name], sha256=digest_of(onnx))],
        hqb_threshold=THRESHOLD if last else None,
        hqb_source="the paper's, for this model" * last,
        reordering_moments=[Moment.PN] * last,
        family=family,
    )
    return card, {moment: onnx}
