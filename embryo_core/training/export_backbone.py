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

from embryo_core.common.errors import UserError
from embryo_core.common.files import digest_of
from embryo_core.models.backbones import BACKBONES, FOLDER_VARIABLE, USER_ERROR_STATUS, Backbone
from embryo_core.training.export import to_onnx
from embryo_core.training.pooling import PooledBackbone

WEIGHTS = "model.safetensors"
EXAMPLE_CROPS = 3
TOLERANCE = 2e-3


def find_weights(backbone: Backbone) -> Path:
    """The published weights, from the user's folder if one is set, and else from the hub."""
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
    """Write the backbone's ONNX file, unless another process has done so meanwhile."""
    backbone.path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(backbone.path.with_suffix(".lock")):
        if backbone.path.exists():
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
    except UserError as error:
        print(error)
        sys.exit(USER_ERROR_STATUS)
