"""ONNX Runtime's own operators, held against its CPU kernels."""
