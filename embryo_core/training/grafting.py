"""Put a starting model's graph inside a new head's, so that the bundle stands alone."""

import numpy as np
import onnx
from onnx import compose, helper, numpy_helper

from embryo_core.common.errors import UserError


def graft(head: bytes, name: str, start: bytes) -> bytes:
    """The head, with `start` in the place of its input `name`.

    Where both take an input of one name, the start gets as many of its first columns as it takes.
    """
    outer, inner = onnx.load_from_string(head), onnx.load_from_string(start)
    if _operator_sets(inner) != _operator_sets(outer):
        raise UserError("The starting model was written with other ONNX operators than ours.")
    inputs = {each.name: each for each in (*inner.graph.input, *outer.graph.input)}
    links, widths = [], []
    for each in inner.graph.input:
        columns = np.arange(each.type.tensor_type.shape.dim[1].dim_value, dtype=np.int64)
        widths.append(numpy_helper.from_array(columns, f"{name}/columns of {each.name}"))
        taken = [each.name, widths[-1].name]
        links.append(helper.make_node("Gather", taken, [f"{name}/{each.name}"], axis=1))
    inner = compose.add_prefix(inner, f"{name}/")
    scores = helper.make_node("Identity", [inner.graph.output[0].name], [name])
    graph = helper.make_graph(
        [*links, *inner.graph.node, scores, *outer.graph.node],
        outer.graph.name,
        [each for each in inputs.values() if each.name != name],
        outer.graph.output,
        [*widths, *inner.graph.initializer, *outer.graph.initializer],
    )
    model = helper.make_model(graph, opset_imports=outer.opset_import, ir_version=outer.ir_version)
    return model.SerializeToString()


def _operator_sets(model: onnx.ModelProto) -> dict[str, int]:
    return {each.domain: each.version for each in model.opset_import}
