"""One ONNX file from a grey crop to its score, for use with nothing of ours."""

import numpy as np
import onnx
from onnx import compose, numpy_helper, parser

from embryo_core.common.errors import UserError
from embryo_core.imaging import crop
from embryo_core.models import backbones
from embryo_core.models.backbones import BACKBONES
from embryo_core.models.bundle import Bundle
from embryo_core.models.card import Head

# `imaging.crop.normalised` and `views`, on that module's own weights.
FRONT = """
<ir_version: 8, opset_import: ["": 17]>
front (float[{side}, {side}] crop) => (float[2, {side}, {side}] views) {{
    flat = Reshape(crop, as_row)
    brightness = MatMul(flat, towards)
    turns = ArgMax<axis=1, keepdims=0>(brightness)
    fit = MatMul(flat, fit_lighting)
    light = MatMul(fit, lighting)
    even = Sub(flat, light)
    square = Mul(even, even)
    variance = MatMul(square, inside)
    spread = Sqrt(variance)
    divisor = Add(spread, tiny)
    unit = Div(even, divisor)
    clipped = Clip(unit, low, high)
    ground = MatMul(clipped, ring)
    above = Sub(clipped, ground)
    faded = Mul(above, keep)
    normal = Add(faded, ground)
    order = Gather(orders, turns)
    picked = Gather<axis=1>(normal, order)
    views = Reshape(picked, as_views)
}}
"""
MEAN = """
<ir_version: 8, opset_import: ["": 17]>
mean (float[n, m] many) => (float[{rows}, {columns}] {name}) {{
    {name} = ReduceMean<axes=[{axis}]>(many)
}}
"""


def fits_one_file(head: Head) -> bool:
    return (
        len(head.inputs) == 1
        and head.inputs[0].rpartition(".")[2] in BACKBONES
        and not head.classes
    )


def standalone(bundle: Bundle, slot: str | None = None) -> bytes:
    """Input `crop`: [side, side] of grey levels, 1.3 embryo diameters wide. Output: `score`."""
    head = bundle.card.head(slot)
    if not fits_one_file(head):
        raise UserError(
            "Only a score from one picture through one backbone fits in a single file. Export the"
            " bundle."
        )
    backbone = BACKBONES[head.inputs[0].rpartition(".")[2]]
    backbones.session(backbone)
    side, by = backbone.side, crop.weights(backbone.side)
    pixels = np.arange(side * side).reshape(side, side)
    constants = {
        "as_row": np.array([1, -1]),
        "as_views": np.array([2, side, side]),
        "orders": np.stack([crop.views(np.rot90(pixels, turns), 2) for turns in range(4)]),
        **{
            name: getattr(by, name).T
            for name in ("towards", "fit_lighting", "inside", "ring", "keep")
        },
        "lighting": by.lighting,
        **{
            name: np.array(value, np.float32)
            for name, value in (("tiny", 1e-3), ("low", -crop.CLIP), ("high", crop.CLIP))
        },
    }
    model = parser.parse_model(FRONT.format(side=side))
    model.graph.initializer.extend(
        numpy_helper.from_array(value, name) for name, value in constants.items()
    )
    parts = [
        onnx.load(backbone.path),
        parser.parse_model(MEAN.format(rows=1, columns="m", name="embedding", axis=0)),
        onnx.load_from_string(bundle.onnx(head)),
        parser.parse_model(MEAN.format(rows="n", columns=1, name="score", axis=1)),
    ]
    for number, part in enumerate(parts, 1):
        part = compose.add_prefix(part, f"{number}/", rename_outputs=number < len(parts))
        part.ir_version = model.ir_version
        model = compose.merge_models(
            model, part, [(model.graph.output[0].name, part.graph.input[0].name)]
        )
    del model.opset_import[1:]
    model.doc_string = f"{bundle.card.score_name} of {bundle.name}. {standalone.__doc__}"
    return model.SerializeToString()
