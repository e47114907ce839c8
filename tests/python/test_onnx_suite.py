"""Holds the rules against the operator definitions and operator tests of the onnx package."""

from pathlib import Path

import onnx
import pytest

from support import infer, node_model, run, run_json

SUITE = Path(onnx.__file__).parent / "backend/test/data/node"
SIZED_BY_DATA = {"Compress", "If", "ImageDecoder", "Loop", "NonMaxSuppression", "NonZero", "Unique"}
SIZED_BY_DATA |= {"StringNormalizer", "StringSplit"}
PARTS = 4


def test_every_operator_version_has_a_rule():
    listed = run_json("rules")
    first = {(entry["domain"], entry["name"]): entry["since"] for entry in listed["operators"]}
    for schema in onnx.defs.get_all_schemas_with_history():
        domain = schema.domain or "ai.onnx"
        assert first[domain, schema.name] <= schema.since_version <= listed["opsets"][domain]


def test_a_newer_opset_uses_the_newest_rule_and_warns():
    done = run("infer", node_model("Transpose", "[n, 3]", opset=99))
    assert "opset 99" in done.stderr
    assert "[3, n]" in done.stdout


def suite_case(folder):
    """The model with its small inputs as constants and no stated results, and its real outputs."""
    model = onnx.load(folder / "model.onnx")
    graph = model.graph
    data = folder / "test_data_set_0"
    for index, info in reversed(list(enumerate(graph.input))):
        if info.type.HasField("tensor_type") and len(info.type.tensor_type.shape.dim) <= 1:
            graph.initializer.append(onnx.load_tensor(data / f"input_{index}.pb"))
            graph.initializer[-1].name = info.name
            del graph.input[index]
    outputs = {}
    for index, info in enumerate(graph.output):
        if info.type.HasField("tensor_type"):
            outputs[info.name] = onnx.load_tensor(data / f"output_{index}.pb")
            info.ClearField("type")
    return model, outputs


@pytest.mark.parametrize("part", range(PARTS))
def test_the_operator_tests_of_onnx(part):
    folders = sorted(SUITE.iterdir())[part::PARTS]
    assert folders
    for folder in folders:
        model, outputs = suite_case(folder)
        report = infer(model)
        exact = SIZED_BY_DATA.isdisjoint(node.op_type for node in model.graph.node)
        for name, tensor in outputs.items():
            dtype = onnx.TensorProto.DataType.Name(tensor.data_type).lower()
            dtype = {"float": "float32", "double": "float64"}.get(dtype, dtype)
            shape = report.shape(name)
            assert report.dtype(name) == dtype, folder.name
            if exact:
                assert shape == list(tensor.dims), folder.name
            elif shape is not None:
                known = [size if isinstance(size, int) else None for size in shape]
                pairs = zip(known, tensor.dims, strict=True)
                assert all(size in (real, None) for size, real in pairs), folder.name
