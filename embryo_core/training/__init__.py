"""Recipes and ONNX export. Nothing else imports torch."""
