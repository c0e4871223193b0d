"""Put a starting model's graph inside a new head's, so that the bundle stands alone."""

import onnx
from onnx import compose, helper

from embryo_core.common.errors import UserError


def graft(head: bytes, name: str, start: bytes) -> bytes:
    """The head, with `start` in the place of its input `name`. They share inputs of one name."""
    outer, inner = onnx.load_from_string(head), onnx.load_from_string(start)
    if _operator_sets(inner) != _operator_sets(outer):
        raise UserError("The starting model was written with other ONNX operators than ours.")
    inner = compose.add_prefix(inner, f"{name}/", rename_inputs=False)
    link = helper.make_node("Identity", [inner.graph.output[0].name], [name])
    inputs = {each.name: each for each in (*outer.graph.input, *inner.graph.input)}
    graph = helper.make_graph(
        [*inner.graph.node, link, *outer.graph.node],
        outer.graph.name,
        [each for each in inputs.values() if each.name != name],
        outer.graph.output,
        [*inner.graph.initializer, *outer.graph.initializer],
    )
    model = helper.make_model(graph, opset_imports=outer.opset_import, ir_version=outer.ir_version)
    return model.SerializeToString()


def _operator_sets(model: onnx.ModelProto) -> dict[str, int]:
    return {each.domain: each.version for each in model.opset_import}
