"""Bundles, backbones, encoders and their ONNX Runtime sessions."""
