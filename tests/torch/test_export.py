"""shapec.torch.export and shapec.torch.prover."""

import contextlib
import io
import subprocess
import sys
import threading

import pytest
import sympy
import torch
from torch.export import Dim
from torch.fx.experimental import symbolic_shapes
from torch.utils._sympy import functions
from undecided import PROGRAMS, Call, branch, sizes_in

import shapec.torch


def exported(program, export=shapec.torch.export):
    example = program.inputs(*program.sweep[0])
    return export(Call(program.function), example, dynamic_shapes=program.dims)


@pytest.mark.parametrize("program", PROGRAMS, ids=lambda program: program.function.__name__)
def test_a_theorem_exports_and_equals_eager(program):
    if not program.is_theorem:
        with pytest.raises(Exception, match="is contingent"):
            exported(program)
        return
    archive = io.BytesIO()
    torch.export.save(exported(program), archive)
    module = torch.export.load(archive).module()
    for row in program.sweep:
        inputs = program.inputs(*row)
        torch.testing.assert_close(module(*inputs), program.function(*inputs))


def test_pytorch_alone_exports_fewer():
    count = 0
    for program in PROGRAMS:
        with contextlib.suppress(Exception):
            exported(program, torch.export.export)
            count += 1
    theorems = sum(program.is_theorem for program in PROGRAMS)
    print(f"Of {len(PROGRAMS)} programs, {theorems} are theorems. PyTorch alone exports {count}.")
    assert count < theorems


def transitive(values):
    a, b, c = values.tolist()
    torch._check(a <= b)
    torch._check(b <= c)
    return branch(a <= c)


VALUES = torch.tensor([1, 2, 3])
ROWS = (({0: Dim("n")},),)


@pytest.mark.parametrize("strict", [False, True])
def test_the_checks_that_a_proof_uses_stay_in_the_program(strict):
    module = shapec.torch.export(Call(transitive), (VALUES,), strict=strict).module()
    assert module(VALUES).shape == (1,)
    with pytest.raises(RuntimeError):
        module(torch.tensor([3, 2, 1]))


def test_a_saved_program_keeps_the_names_of_its_dims(tmp_path):
    program = shapec.torch.export(Call(torch.relu), (torch.ones(4),), dynamic_shapes=ROWS)
    torch.export.save(program, tmp_path / "relu.pt2")
    assert list(shapec.infer(tmp_path / "relu.pt2").symbols) == ["n"]


def test_compile():
    with torch._dynamo.config.patch(capture_scalar_outputs=True), shapec.torch.prover():
        assert torch.compile(transitive, backend="aot_eager", fullgraph=True)(VALUES).shape == (1,)


def test_a_guard_does_not_prove_itself():
    compiled = torch.compile(lambda x: branch(x.shape[0] % 4 == 0), backend="eager", dynamic=True)
    with shapec.torch.prover():
        assert [len(compiled(torch.ones(size))) for size in (8, 9, 12)] == [1, 2, 1]


def test_onnx_export():
    pytest.importorskip("onnxscript")
    with shapec.torch.prover():
        assert torch.onnx.export(
            Call(transitive).eval(), (VALUES,), verbose=False
        ).model.graph.outputs


def past_the_middle(x):
    return branch((x.shape[0] + 1) // 2 < x.shape[0])


def scaled_count(x):
    (count,) = sizes_in(x.new_ones(1, dtype=torch.int64), 1)
    return branch(count * x.shape[0] > count + x.shape[0] - 2 + (x.shape[0] + 1) // 2 // x.shape[0])


@pytest.mark.parametrize("strict", [False, True])
@pytest.mark.parametrize("function", [past_the_middle, scaled_count])
def test_a_proof_that_needs_two_elements_never_gives_a_wrong_result_for_one(function, strict):
    program = shapec.torch.export(
        Call(function), (torch.ones(6),), dynamic_shapes=ROWS, strict=strict
    )
    assert program.module()(torch.ones(2)).shape == (1,)
    assert function(torch.ones(1)).shape == (2,)
    with pytest.raises(AssertionError, match="Guard failed"):
        program.module()(torch.ones(1))


def test_a_derived_dim_keeps_its_guards():
    module, example = Call(lambda x: past_the_middle(x[::8])), (torch.ones(48),)
    dims = (({0: 8 * Dim("k", min=1)},),)
    program = shapec.torch.export(module, example, dynamic_shapes=dims).module()
    assert program(torch.ones(16)).shape == (1,)
    with pytest.raises(AssertionError, match="Guard failed"):
        program(torch.ones(8))


def test_each_division_keeps_its_sign_rule():
    env = symbolic_shapes.ShapeEnv()
    u = env.create_unbacked_symint().node.expr
    env.constrain_symbol_range(u, -9, -1)
    rounded_down = functions.FloorToInt(functions.IntTrueDiv(u, sympy.Integer(2)))
    rounded_up = functions.CeilToInt(functions.IntTrueDiv(u, sympy.Integer(2)))
    floor = 2 * functions.FloorDiv(u, 2)
    with shapec.torch.prover():
        decide = env._maybe_evaluate_static
        assert decide(sympy.Eq(floor + functions.PythonMod(u, 2), u)) == sympy.true
        assert decide(sympy.Eq(rounded_down + rounded_up, u)) == sympy.true
        assert decide(sympy.Eq(floor + functions.Mod(u, 2), u)) is None
        assert decide(sympy.Eq(floor + functions.ModularIndexing(u, 1, 2), u)) is None


def test_a_term_that_is_not_modelled_stays_pytorchs():
    def power(values):
        (count,) = sizes_in(values)
        return branch(2**count > count)

    with pytest.raises(symbolic_shapes.GuardOnDataDependentSymNode, match="does not model"):
        shapec.torch.export(Call(power), (torch.tensor([3]),))


def test_pytorch_is_left_as_it_was():
    def state():
        return dict(vars(symbolic_shapes.ShapeEnv)), set(symbolic_shapes.uninteresting_files())

    before = state()
    entered, leave = threading.Event(), threading.Event()

    def overlap():
        with shapec.torch.prover():
            entered.set()
            leave.wait()

    thread = threading.Thread(target=overlap)
    with pytest.raises(KeyError, match="^'own'$"), shapec.torch.prover(), shapec.torch.prover():
        thread.start()
        entered.wait()
        raise KeyError("own")
    leave.set()
    thread.join()
    assert state() == before
    with pytest.raises(symbolic_shapes.GuardOnDataDependentSymNode):
        torch.export.export(Call(transitive), (VALUES,))


def test_a_missing_name_is_a_clear_error():
    code = (
        "import torch.fx.experimental.symbolic_shapes as s; del s.ShapeGuard; import shapec.torch"
    )
    error = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=False
    ).stderr
    assert (
        "ImportError: shapec.torch needs torch.fx.experimental.symbolic_shapes.ShapeGuard" in error
    )


def explanation(function, example, **options):
    with pytest.raises(Exception, match="shapec: ") as caught:
        shapec.torch.export(Call(function), example, **options)
    return str(caught.value).partition("shapec: ")[2]


@pytest.mark.parametrize("strict", [False, True])
def test_a_condition_on_data_is_explained(strict):
    def multiple(values):
        (count,) = sizes_in(values, 10)
        return torch.ones(1) if count % 4 == 0 else torch.ones(2)

    text = explanation(multiple, (torch.tensor([12]),), strict=strict)
    assert "`u0 % 4 == 0` is contingent" in text
    assert "true at u0=12" in text
    assert "false at u0=10" in text
    assert f"{__file__}:{multiple.__code__.co_firstlineno + 2}: return torch.ones(1) if" in text
    assert "torch._check(u0 % 4 == 0)" in text
    assert strict or "sizes = tensor.tolist()" in text.partition("u0 is read from data at")[2]


@pytest.mark.parametrize("strict", [False, True])
@pytest.mark.parametrize(
    ("function", "advice"),
    [
        (lambda x: x.reshape(-1, 8)[5], 'n = 8*Dim("n_by_8", min=6)'),
        (lambda x: x + torch.ones(100)[: x.shape[0]], 'n = Dim("n", min=2, max=99)'),
        (lambda x: x + torch.ones(64), "Only n=64 passes"),
    ],
)
def test_a_broken_dim_is_explained(function, advice, strict):
    text = explanation(function, (torch.ones(64),), dynamic_shapes=ROWS, strict=strict)
    assert f"{__file__}:{function.__code__.co_firstlineno}:" in text
    assert advice in text


def test_two_dims_that_must_be_one_are_explained():
    dims = (({0: Dim("a")}, {0: Dim("b")}),)
    text = explanation(torch.dot, (torch.ones(4), torch.ones(4)), dynamic_shapes=dims)
    assert "Use one Dim for a and b" in text


def test_a_derived_dim_is_explained_by_its_root():
    dims = (({0: 4 * Dim("k", min=2)},),)
    text = explanation(lambda x: x + torch.ones(64), (torch.ones(64),), dynamic_shapes=dims)
    assert "Only k=16 passes" in text
