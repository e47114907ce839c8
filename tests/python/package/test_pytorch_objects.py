"""These run only where PyTorch is installed."""

import pytest

import shapec

torch = pytest.importorskip("torch")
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
    assert analysis.outputs[0].shape == (2 * analysis.values["x"].shape[0], 3)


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
