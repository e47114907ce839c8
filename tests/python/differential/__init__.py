"""Tests shapec against ONNX Runtime on seeded random graphs."""
