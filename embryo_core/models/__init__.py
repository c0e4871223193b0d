"""Bundles, backbones and their ONNX Runtime sessions."""
