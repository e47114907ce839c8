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
    listed = run_json("rules")["operators"]
    newest = {}
    for schema in onnx.defs.get_all_schemas_with_history():
        assert schema.name in listed[schema.domain or "ai.onnx"]
        newest[schema.domain] = max(newest.get(schema.domain, 0), schema.since_version)

    # A rule serves all later versions too, but past the last that it was written for it warns.
    probes = {"": "Relu", "ai.onnx.ml": "Binarizer"}
    probes |= {"ai.onnx.preview": "FlexAttention", "ai.onnx.preview.training": "Gradient"}
    for domain, version in newest.items():
        schema = onnx.defs.get_schema(probes[domain], domain)
        attributes = {"xs": ["x0"], "y": "x0"} if schema.name == "Gradient" else {}
        model = onnx.load_from_string(bare_node(schema, schema.min_input, attributes))
        model.opset_import[0].version = version
        assert "is newer than" not in run("infer", model).stderr


def bare_node(schema, input_count, attributes):
    """A model of one node, of whose inputs nothing is known."""
    inputs = [f"x{i}" for i in range(input_count)]
    outputs = [f"y{i}" for i in range(schema.min_output)]
    node = onnx.helper.make_node(schema.name, inputs, outputs, domain=schema.domain, **attributes)
    infos = ([onnx.ValueInfoProto(name=name) for name in names] for names in (inputs, outputs))
    opset = onnx.helper.make_opsetid(schema.domain, schema.since_version)
    graph = onnx.helper.make_graph([node], "graph", *infos)
    return onnx.helper.make_model(graph, opset_imports=[opset]).SerializeToString()


@pytest.mark.release_only
def test_what_a_schema_requires_is_checked():
    import shapec

    examples = {"INT": 1, "FLOAT": 1.0, "STRING": "", "INTS": [1, 1], "FLOATS": [1.0]}
    examples |= {"STRINGS": ["a"], "TENSOR": onnx.helper.make_tensor("", 1, [1], [1.0])}
    examples |= {"GRAPH": onnx.GraphProto()}
    for schema in onnx.defs.get_all_schemas_with_history():
        required = [item for item in schema.attributes.values() if item.required]
        attributes = {item.name: examples[item.type.name] for item in required}
        attributes.pop("consumed_inputs", None)  # A hint of opset 1, which no runtime reads.
        cases = [(schema.min_input, attributes.keys() - {name}) for name in attributes]
        cases += [(schema.min_input - 1, attributes)] * (schema.min_input > 0)
        cases += [(schema.max_input + 1, attributes)] * (schema.max_input < 100)
        for input_count, names in [] if schema.deprecated else cases:
            model = bare_node(schema, input_count, {name: attributes[name] for name in names})
            with pytest.raises(shapec.MalformedError, match=schema.name):
                shapec.infer(model)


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
