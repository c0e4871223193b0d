"""Export a PyTorch module to ONNX, and check that both give the same numbers."""

import io
import warnings
from collections.abc import Mapping

import numpy as np
import torch
from torch import Tensor, nn

from embryo_core.models.sessions import open_session

OPSET = 17
OUTPUT = "output"
TOLERANCE = 1e-4
# Traced on fewer examples than are compared, so that a fixed batch size shows up.
TRACED_EXAMPLES = 2


def to_onnx(
    module: nn.Module, examples: Mapping[str, Tensor], tolerance: float = TOLERANCE
) -> bytes:
    """The module's ONNX file. `examples` holds [examples, ...] under each input's name."""
    module = module.cpu().eval()
    with torch.no_grad(), warnings.catch_warnings(action="ignore"):
        onnx = _traced(module, examples)
        expected = module(*examples.values()).numpy()
    session = open_session(onnx)
    feed = {used.name: examples[used.name].numpy() for used in session.get_inputs()}
    (output,) = session.run(None, feed)
    np.testing.assert_allclose(
        output, expected, rtol=tolerance, atol=tolerance, err_msg="ONNX differs from PyTorch"
    )
    return onnx


def _traced(module: nn.Module, examples: Mapping[str, Tensor]) -> bytes:
    file = io.BytesIO()
    torch.onnx.export(
        module,
        tuple(values[:TRACED_EXAMPLES] for values in examples.values()),
        file,  # type: ignore[arg-type]
        input_names=list(examples),
        output_names=[OUTPUT],
        dynamic_axes={name: {0: "embryos"} for name in (*examples, OUTPUT)},
        opset_version=OPSET,
        # The tracing exporter takes a tenth of the time of the default one.
        dynamo=False,
    )
    return file.getvalue()
