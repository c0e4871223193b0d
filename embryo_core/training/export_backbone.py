"""Fetch a backbone's weights, check them and export it.

Scoring runs `python -m embryo_core.training.export_backbone NAME`, and shows what it prints.
"""

import logging
import os
import sys
from pathlib import Path

import onnx
import torch
from filelock import FileLock
from huggingface_hub import hf_hub_download
from onnxruntime.quantization import QuantType, quantize_dynamic

from embryo_core.common.errors import MISTAKE_STATUS, UserError
from embryo_core.common.failures import DISK_FULL, explain, is_unexpected
from embryo_core.common.files import digest_of_file
from embryo_core.models.backbones import BACKBONES, FOLDER_VARIABLE, Backbone
from embryo_core.training.export import to_onnx
from embryo_core.training.pooling import PooledBackbone

WEIGHTS = "model.safetensors"
HUB_HOSTS = "huggingface.co and to the hosts under hf.co that it redirects to"
EXAMPLE_CROPS = 3
TOLERANCE = 2e-3


def find_weights(backbone: Backbone) -> Path:
    """The published weights, from the user's folder if one is set, and else from the hub."""
    if folder := os.environ.get(FOLDER_VARIABLE):
        path = Path(folder, backbone.timm_name, WEIGHTS)
        if not path.is_file():
            raise UserError(f"There is no {path}. {_how_to_supply(backbone)}")
    else:
        path = _download(backbone, again=False)
        if digest_of_file(path) != backbone.sha256:
            path = _download(backbone, again=True)
    if digest_of_file(path) != backbone.sha256:
        raise UserError(f"{path} does not have the recorded hash. {_how_to_supply(backbone)}")
    return path


def _download(backbone: Backbone, again: bool) -> Path:
    """The hub's client keeps a copy, and trusts it unless it is told to fetch it again."""
    try:
        return Path(
            hf_hub_download(
                f"timm/{backbone.timm_name}",
                WEIGHTS,
                revision=backbone.revision,
                force_download=again,
                token=False,
            )
        )
    except Exception as error:  # Its HTTP client's errors share no base with its own.
        if getattr(error, "errno", None) in DISK_FULL:
            raise
        raise UserError(
            f"{backbone.name} could not be downloaded. That needs HTTPS to {HUB_HOSTS}."
            f" {_how_to_supply(backbone)}"
        ) from error


def _how_to_supply(backbone: Backbone) -> str:
    address = f"https://huggingface.co/timm/{backbone.timm_name}/resolve/{backbone.revision}"
    return (
        f"You can download {address}/{WEIGHTS} on any computer,"
        f" save it as FOLDER/{backbone.timm_name}/{WEIGHTS}, and set {FOLDER_VARIABLE} to FOLDER."
    )


def export(backbone: Backbone) -> None:
    """Write the backbone's ONNX file, unless another process has done so meanwhile."""
    backbone.path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(backbone.path.with_suffix(".lock")):
        if backbone.is_exported():
            return
        print(f"Fetching {backbone.name}, once only", flush=True)
        weights = find_weights(backbone)
        print(f"Exporting {backbone.name} to ONNX, once only", flush=True)
        shape = (EXAMPLE_CROPS, backbone.side, backbone.side)
        crops = torch.randn(shape, generator=torch.manual_seed(0))
        draft = backbone.path.with_suffix(".part")
        draft.write_bytes(to_onnx(PooledBackbone(backbone, weights), {"crops": crops}, TOLERANCE))
        if backbone.is_int8:
            _quantise(draft)
        backbone.digest_path.write_bytes(digest_of_file(draft).encode())
        draft.replace(backbone.path)


def _quantise(path: Path) -> None:
    """Only the blocks' products with their weights. Attention and pooling stay as they are."""
    model = onnx.load(path)
    weights = {tensor.name for tensor in model.graph.initializer}
    products = [
        node.name
        for node in model.graph.node
        if node.op_type == "MatMul" and "/blocks." in node.name and node.input[1] in weights
    ]
    quantize_dynamic(
        model,
        path,
        op_types_to_quantize=["MatMul"],
        nodes_to_quantize=products,
        weight_type=QuantType.QInt8,
        per_channel=True,
        # Seven bits of weight cannot overflow the 16-bit sums of a CPU without VNNI.
        reduce_range=True,
    )


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    try:
        export(BACKBONES[sys.argv[1]])
    except Exception as error:
        if is_unexpected(error):
            raise
        print(explain(error))
        sys.exit(MISTAKE_STATUS)
