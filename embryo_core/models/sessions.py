"""ONNX Runtime sessions."""

import onnxruntime
from onnxruntime import InferenceSession as Session

# For a program that imported it before this package could switch its telemetry off.
onnxruntime.disable_telemetry_events()


def open_session(model: str | bytes) -> Session:
    """A one-thread session. Several pictures at once use the cores better than one on all."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    return Session(model, options, providers=["CPUExecutionProvider"])
