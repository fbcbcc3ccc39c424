"""The presets' models as 8-bit ONNX graphs."""
