"""PyTorch's programs, graphs and script modules, read as they are in memory."""

import io

import pytest
import torch
from programs.check_exports import export
from programs.exports import PROGRAMS
from torch.export import Dim
from torch.fx.experimental.proxy_tensor import make_fx
from torch.nn.attention.flex_attention import flex_attention

import shapec

pytestmark = pytest.mark.filterwarnings("ignore")


class Repeater(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.linear = torch.nn.Linear(4, 3)
        self.dropout = torch.nn.Dropout()
        self.times = 2

    def forward(self, x):
        return self.dropout(self.linear(x)).repeat(self.times, 1)


def head(x, k: int):
    return x[:k]


def test_exported_program():
    dynamic = {"x": {0: torch.export.Dim("n")}}
    program = torch.export.export(Repeater(), (torch.ones(5, 4),), dynamic_shapes=dynamic)
    analysis = shapec.infer(program)
    assert analysis.outputs[0].shape == ("2*n", 3)
    assert [str(symbol) for symbol in analysis.symbols] == ["n"]


def module_of(forward):
    return type("Module", (torch.nn.Module,), {"forward": forward})()


def test_derived_dims_keep_their_names():
    pairs = Dim("pairs", min=3, max=50)
    module = module_of(lambda self, x, y: torch.cat([x, y]))
    shapes = ({0: 2 * pairs}, {0: 2 * pairs + 1})
    program = torch.export.export(module, (torch.ones(8), torch.ones(9)), dynamic_shapes=shapes)
    assert shapec.infer(program).outputs[0].shape == ("4*pairs + 1",)


def facts(analysis):
    values = analysis.values.items()
    return {name: str(value) for name, value in values}, sorted(map(str, analysis.requires))


@pytest.mark.parametrize("case", PROGRAMS, ids=lambda case: case[0])
def test_a_live_program_reads_as_its_archive_does(case):
    program, saved = export(*case[1:]), io.BytesIO()
    torch.export.save(program, saved)
    (live, live_requires), (stored, stored_requires) = (
        facts(shapec.infer(model)) for model in (program, saved.getvalue())
    )
    named = [name for name in stored if "unused" not in name]
    assert [
        (stored[name], live.get(name)) for name in named if stored[name] != live.get(name)
    ] == []
    assert live_requires == stored_requires


def test_a_program_that_pytorch_cannot_save():
    module = module_of(lambda self, q, k, v: flex_attention(q, k, v, lambda s, *_: 2 * s) + 1)
    inputs = (torch.ones(2, 3, 5, 16), torch.ones(2, 3, 7, 16), torch.ones(2, 3, 7, 32))
    shapes = ({2: Dim("queries", max=100)}, None, None)
    analysis = shapec.infer(torch.export.export(module, inputs, dynamic_shapes=shapes))
    assert analysis.outputs[0].shape == (2, 3, "queries", 32)


def test_a_graph_inside_a_compiler_backend():
    seen = []

    def backend(graph, examples):
        seen.append(shapec.infer(graph))
        return graph.forward

    module = Repeater().eval()
    compiled = torch.compile(lambda x: module(x), backend=backend, dynamic=True, fullgraph=True)
    assert compiled(torch.ones(5, 4)).shape == (10, 3)
    (analysis,) = seen
    rows = analysis.values["l_x_"].shape[0]
    assert analysis.outputs[0].shape == (2 * rows, 3)
    assert f"{rows} >= 2" in map(str, analysis.requires)


def test_a_graph_of_aten_operators():
    def rotate(x):
        first, second = x.chunk(2, -1)
        return torch.cat([-second, first], 0).max(1).indices

    analysis = shapec.infer(make_fx(rotate, tracing_mode="symbolic")(torch.ones(5, 4)))
    assert analysis.outputs[0].shape == (2 * analysis.inputs[0].shape[0],)


def test_a_graph_without_examples_takes_its_inputs_from_the_caller():
    graph = torch.fx.symbolic_trace(Repeater().eval())
    assert shapec.infer(graph, inputs={"x": "float32[n, 4]"}).outputs[0].shape == ("2*n", 3)


@pytest.mark.parametrize(
    "compiled",
    [
        torch.jit.script,
        lambda module: torch.jit.trace(module.eval(), torch.ones(5, 4)),
        lambda module: torch.jit.freeze(torch.jit.script(module.eval())),
    ],
)
def test_script_module(compiled):
    module = compiled(Repeater())
    before = str(module.graph)
    assert shapec.infer(module, inputs={"x": "float32[n, 4]"}).outputs[0].shape == ("2*n", 3)
    assert shapec.infer(module, inputs={"x": torch.ones(7, 4)}).outputs[0].shape == (14, 3)
    assert str(module.graph) == before


def test_script_function_and_its_plans():
    function = torch.jit.script(head)
    analysis = shapec.infer(function, inputs={"x": "int32[n]", "k": 3})
    assert analysis.outputs[0].shape == ("min(n, 3)",)
    x = torch.ones(9, 2, requires_grad=True)
    plan = shapec.PlanCache(function).get(x, 4)
    assert list(plan.shapes(x, 5).values()) == [(5, 2)]
    assert plan.analysis.outputs[0].requires_grad


def test_plain_module_is_refused():
    with pytest.raises(TypeError, match="ExportedProgram"):
        shapec.infer(Repeater())
