"""One ONNX file from a grey crop, factors or timings to a score, for use with nothing of ours."""

from typing import cast

import numpy as np
import onnx
from onnx import compose, numpy_helper, parser

from embryo_core.common.errors import UserError
from embryo_core.imaging import crop
from embryo_core.imaging.preprocessing import PREPROCESSINGS
from embryo_core.models import backbones
from embryo_core.models.bundle import Model
from embryo_core.models.encoders import ENCODERS, BackboneEncoder
from embryo_core.models.inputs import FACTORS, MORE_FACTORS, TIMED
from embryo_core.records.factors import FACTOR_NAMES

# A pose is chosen by the brighter side. The brighter half only picks one of that side's two.
MIRROR_WEIGHT = 1e-3
# `imaging.crop.normalised` and `views`, on that module's own weights.
FRONT = """
<ir_version: 8, opset_import: ["": 17]>
front (float[{side}, {side}] crop) => (float[{views}, {side}, {side}] views) {{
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
EMBEDDING = "embedding"
MEAN = """
<ir_version: 8, opset_import: ["": 17]>
mean (float[n, m] many) => (float[{rows}, {columns}] {name}) {{
    {name} = ReduceMean<axes=[{axis}]>(many)
}}
"""


def fits_one_file(model: Model) -> bool:
    """Whether the head gives a score from one picture through one backbone, or from none."""
    if model.head.classes or model.head.is_estimate or len(model.picture_inputs) > 1:
        return False
    return all(
        isinstance(ENCODERS.get(fed.encoder), BackboneEncoder) for fed in model.picture_inputs
    )


def standalone(model: Model) -> bytes:
    """Preprocessing, backbone and head in one graph, whose output is `score`.

    Its inputs are those of `crop`, `factors`, `more_factors` and `timings` that the head takes.
    """
    card = model.card
    card.check_usable()
    if not fits_one_file(model):
        raise UserError(
            "Only a score from one picture through one backbone, from factors or from timings fits"
            " in a single file. Export the bundle."
        )
    joined = _chain(
        onnx.load_from_string(model.bundle.onnx(model.head)),
        parser.parse_model(MEAN.format(rows="n", columns=1, name="score", axis=1)),
    )
    about = [f"{card.score_name} of {card.name}."]
    rule = PREPROCESSINGS[card.preprocessing].crop
    for fed in model.picture_inputs:
        embedding = _embedding(cast(BackboneEncoder, ENCODERS[fed.encoder]), rule)
        embedding.ir_version = joined.ir_version
        joined = compose.merge_models(embedding, joined, [(EMBEDDING, str(fed))])
        about.append(
            f"Input `crop`: [side, side] of grey levels, {rule.margin:g} embryo diameters wide."
        )
    added = [f"{name} is {word}" if word else name for name, word in card.more_factors]
    named_columns = (FACTORS, FACTOR_NAMES), (MORE_FACTORS, added), (TIMED, card.timing_columns)
    for name, columns in named_columns:
        if name in model.inputs:
            about.append(f"Input `{name}`: a row of {', '.join(columns)}, NaN where missing.")
    del joined.opset_import[1:]
    joined.doc_string = " ".join([*about, "Output: `score`."])
    return joined.SerializeToString()


def _embedding(encoder: BackboneEncoder, rule: crop.CropRule) -> onnx.ModelProto:
    """From a [side, side] crop to [1, features]."""
    backbones.session(encoder.backbone)
    return _chain(
        _front(encoder, rule),
        onnx.load(encoder.backbone.path),
        parser.parse_model(MEAN.format(rows=1, columns="m", name=EMBEDDING, axis=0)),
    )


def _front(encoder: BackboneEncoder, rule: crop.CropRule) -> onnx.ModelProto:
    """From a [side, side] crop to its normalised views."""
    side, views = encoder.backbone.side, encoder.scoring_views
    weights = crop.weights(side, rule)
    positions = np.arange(side * side).reshape(side, side)
    poses = [np.rot90(positions, turns) for turns in range(4)]
    towards = weights.towards
    if encoder.is_canonical:
        poses += [pose[::-1] for pose in poses]
        downwards = MIRROR_WEIGHT * np.roll(towards, -1, axis=0)
        towards = np.concatenate([towards - downwards, towards + downwards])
    constants = {
        "as_row": np.array([1, -1]),
        "as_views": np.array([views, side, side]),
        "orders": np.stack([crop.views(pose, views) for pose in poses]),
        "towards": towards.T,
        "fit_lighting": weights.fit_lighting.T,
        "inside": weights.inside,
        "ring": weights.ring,
        "keep": weights.keep,
        "lighting": weights.lighting,
        "tiny": np.array(crop.LEAST_CONTRAST, np.float32),
        "low": np.array(-rule.clip, np.float32),
        "high": np.array(rule.clip, np.float32),
    }
    front = parser.parse_model(FRONT.format(side=side, views=views))
    for name, value in constants.items():
        front.graph.initializer.append(numpy_helper.from_array(value, name))
    return front


def _chain(first: onnx.ModelProto, *others: onnx.ModelProto) -> onnx.ModelProto:
    """Feed each graph's output to the next. The first's inputs and the last's output keep
    their names."""
    joined = first
    for number, part in enumerate(others, 1):
        prefix = f"{first.graph.name}/{number}/"
        part = compose.add_prefix(part, prefix, rename_outputs=number < len(others))
        part.ir_version = joined.ir_version
        link = joined.graph.output[0].name, part.graph.input[0].name
        joined = compose.merge_models(joined, part, [link])
    return joined
