"""Export a PyTorch module to ONNX, and check that both give the same numbers."""

import io
import warnings
from collections.abc import Mapping

import numpy as np
import torch
from torch import Tensor, nn

from embryo_core.models.sessions import open_session

OPSET = 17
TOLERANCE = 1e-4


def to_onnx(
    module: nn.Module, examples: Mapping[str, Tensor], tolerance: float = TOLERANCE
) -> bytes:
    """Trace on the first two examples and compare on all, so that a fixed batch size shows up."""
    module = module.cpu().eval()
    saved = io.BytesIO()
    with torch.no_grad(), warnings.catch_warnings(action="ignore"):
        # The tracing exporter takes a tenth of the time of the default one.
        torch.onnx.export(
            module,
            tuple(tensor[:2] for tensor in examples.values()),
            saved,  # type: ignore[arg-type]
            input_names=list(examples),
            output_names=["output"],
            dynamic_axes={name: {0: "embryos"} for name in (*examples, "output")},
            opset_version=OPSET,
            dynamo=False,
        )
        expected = module(*examples.values()).numpy()
    session = open_session(saved.getvalue())
    got = session.run(None, {i.name: examples[i.name].numpy() for i in session.get_inputs()})[0]
    np.testing.assert_allclose(
        got, expected, tolerance, tolerance, err_msg="ONNX differs from PyTorch"
    )
    return saved.getvalue()
