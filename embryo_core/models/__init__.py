"""Bundles, backbones, encoders and their ONNX Runtime sessions."""

import sys

from embryo_core.common import windows_runtime

if sys.platform == "win32":
    windows_runtime.require()
