"""The presets' models as 8-bit ONNX graphs, which are twice as fast on a CPU."""
