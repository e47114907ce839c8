"""`shapec simplify` as a whole: the size rule, bad input, and the command."""

import numpy as np
import onnx
import pytest
from onnx import numpy_helper

from simplify_support import (
    assert_close,
    operators,
    run_model,
    simplify,
    simplify_and_compare,
    with_weights,
)
from support import make_feeds, run, run_json, save

TRANSPOSED = "g (float[n, 64] x) => (y) { t = Transpose(w) y = MatMul(x, t) }"


def weight_bytes(model):
    return sum(numpy_helper.to_array(weight).nbytes for weight in model.graph.initializer)


# The size rule


@pytest.mark.parametrize(
    "nodes",
    [
        "c = Expand(row, sizes)",
        "c = Tile(row, repeats)",
        "c = ConstantOfShape <value = float[1] {2}> (sizes)",
        "c = Cast <to = 1> (halves)",
        "q = Cast <to = 1> (bytes) c = Mul(q, step)",
        "c = DequantizeLinear(bytes, step)",
        "q = QuantizeLinear(w, step) c = DequantizeLinear(q, step)",
    ],
)
def test_the_smaller_or_quantized_form_stays(nodes):
    model = with_weights(
        f"g (float[64, 64] x) => (y) {{ {nodes} y = MatMul(x, c) }}",
        row=(1, 64),
        w=(64, 64),
        sizes=[64, 64],
        repeats=[64, 1],
        halves=np.arange(4096, dtype=np.float16).reshape(64, 64),
        bytes=np.arange(4096).astype(np.int8).reshape(64, 64),
        step=0.1,
    )
    assert operators(simplify_and_compare(model)) == operators(model)


def test_a_large_step_in_a_chain_that_ends_small_is_folded():
    model = with_weights(
        """g (float[n, 128] x) => (y) {
            update = MatMul(down, up) scaled = Mul(update, alpha) sum = Add(w, scaled)
            y = MatMul(x, sum)
        }""",
        w=(128, 128),
        down=(128, 2),
        up=(2, 128),
        alpha=0.25,
    )
    result = simplify_and_compare(model, n=2)
    assert operators(result) == ["MatMul"]
    assert weight_bytes(result) == 128 * 128 * 4


def test_uneven_slices_of_one_weight_are_folded():
    model = with_weights(
        """g (float[n, 64] x) => (q, k) {
            a = Slice(w, zero, cut, one) b = Slice(w, cut, end, one)
            q = MatMul(x, a) k = MatMul(x, b)
        }""",
        w=(64, 200),
        zero=[0],
        one=[1],
        cut=[180],
        end=[200],
    )
    assert operators(simplify_and_compare(model, n=2)) == ["MatMul", "MatMul"]


def test_tied_weights_stay_tied():
    model = with_weights(
        "g (int64[1, n] ids) => (y) { e = Gather(w, ids) t = Transpose(w) y = MatMul(e, t) }",
        w=(100, 32),
    )
    assert weight_bytes(simplify_and_compare(model, n=2)) == weight_bytes(model)


def test_a_weight_is_not_folded_into_two_copies():
    model = with_weights(
        """g (float[n, 64] x) => (y) {
            a = Abs(w) b = Exp(w) h = MatMul(x, a) y = MatMul(h, b)
        }""",
        w=(64, 64),
    )
    assert weight_bytes(simplify_and_compare(model, n=2)) == weight_bytes(model)


def test_many_small_folds_do_not_add_up():
    nodes = " ".join(
        f"r{i} = Range(c{i}, end, one) v{i + 1} = Concat <axis = 0> (v{i}, r{i})"
        for i in range(150)
    )
    starts = {f"c{i}": i for i in range(150)}
    model = with_weights(f"g (int64[n] v0) => (v150) {{ {nodes} }}", end=1000, one=1, **starts)
    assert weight_bytes(simplify(model)) < 50_000


def test_arithmetic_on_a_fill_gives_a_fill():
    model = with_weights(
        """g (float[n, 3] x) => (y) {
            s = Shape(x) f = ConstantOfShape <value = int64[1] {3}> (s)
            c = Cast <to = 1> (f) y = Mul(c, half)
        }""",
        half=0.5,
    )
    assert operators(simplify_and_compare(model, n=2)) == ["Shape", "ConstantOfShape"]


def test_equal_weights_are_merged_and_nearly_equal_ones_are_not():
    w = np.random.default_rng(0).standard_normal([64, 64], np.float32)
    other = w.copy()
    other[-1, -1] += 1
    model = with_weights(
        """g (float[n, 64] x) => (y) {
            t = Transpose(flipped) a = MatMul(x, w) b = MatMul(a, other) c = MatMul(b, t)
            y = MatMul(c, other2)
        }""",
        w=w,
        other=other,
        flipped=w.T,
        other2=other,
    )
    assert weight_bytes(simplify_and_compare(model, n=2)) == 2 * w.nbytes


# What is not folded


@pytest.mark.parametrize(
    "node",
    [
        "Div(table, zeros)",
        "Mod(table, zeros)",
        "Div(reals, real_zero)",
        "Div(least, minus_one)",
        "Gather(reals, table)",
        "GatherElements(reals, table)",
        "Cast <to = 3> (reals)",
        "RandomUniformLike(reals)",
    ],
)
def test_a_node_without_one_defined_result_stays(node):
    model = with_weights(
        f"g (bool c) => (y) {{ y = If(c) <then_branch = t () => (a) {{ a = {node} }},"
        f" else_branch = e () => (b) {{ b = {node} }}> }}",
        table=np.arange(200) * 2,
        zeros=np.arange(200) % 100,
        reals=np.arange(300, dtype=np.float32),
        real_zero=0.0,
        least=np.full(200, -(2**63)),
        minus_one=-1,
    )
    done = run("simplify", model, "-o", "-", encoding=None, status=None)
    if done.returncode == 1:  # Inference has found that no run can complete.
        assert node.startswith("Gather")
        return
    branch = onnx.load_from_string(done.stdout).graph.node[0].attribute[0].g
    assert [inner.op_type for inner in branch.node] == [node.split("(")[0].split()[0]]


def test_a_logarithm_that_is_cut_to_an_integer_is_left_to_the_runtime():
    model = with_weights(
        "g () => (y) { l = Log(x) q = Div(l, log2) y = Cast <to = 7> (q) }",
        x=2.0 ** np.arange(30),
        log2=np.log(2).item(),
    )
    assert operators(simplify_and_compare(model)) == ["Log", "Div", "Cast"]


def test_a_default_that_the_caller_may_replace_is_no_constant():
    model = with_weights(TRANSPOSED.replace("x)", "x, float[8, 64] w)", 1), w=(8, 64))
    replaced = {"w": np.ones([8, 64], np.float32)}
    assert simplify_and_compare(model, given=replaced, n=1).graph.input[1].name == "w"
    assert operators(simplify(model, "--freeze-initializers")) == ["MatMul"]


def test_a_huge_fill_is_never_spelt_out():
    model = with_weights(
        "g () => (y) { f = ConstantOfShape(sizes) y = ReduceMax(f) }", sizes=[2**20, 2**20]
    )
    assert operators(simplify(model)) == ["ConstantOfShape", "ReduceMax"]


def test_a_deep_chain_that_doubles_is_folded_in_linear_time():
    nodes = " ".join(f"t{i} = Transpose(v{i}) v{i + 1} = Max(v{i}, t{i})" for i in range(300))
    model = with_weights(f"g () => (v300) {{ {nodes} }}", v0=(40, 40))
    assert operators(simplify_and_compare(model)) == []


# Folding and inference


def test_sizes_that_a_fold_reveals_are_used():
    model = with_weights(
        """g (float[n, 200] x) => (y) {
            places = NonZero(mask) flat = Squeeze(places, zero) picked = Gather <axis = 1> (x, flat)
            width = Shape <start = 1> (picked) y = Mul(width, width)
        }""",
        mask=np.arange(200) % 3 == 0,
        zero=[0],
    )
    assert operators(simplify_and_compare(model, n=2)) == []


def test_a_fold_that_reveals_sizes_works_with_a_pinned_input():
    model = with_weights(
        "g (int64 k) => (y) { places = NonZero(mask) count = Size(places) y = Add(count, k) }",
        mask=np.arange(200) % 2 == 0,
    )
    result = simplify(model, "--input", "k==3")
    assert operators(result) == [] and run_model(result) == [103]


def test_constants_are_folded_in_loops_and_functions():
    model = with_weights(
        """<ir_version: 10, opset_import: ["": 21, "local": 1]>
        g (float[20] x, int64 trips) => (y) {
            y = Loop(trips, , x) <body = b (int64 i, bool go, float[20] v) => (bool on, next) {
                on = Identity(go) r = Sqrt(var) s = Mul(v, r) next = local.F(s)
            }>
        }
        <domain: "local", opset_import: ["": 21]>
        F (a) => (b) { c = Constant <value = float[1] {2}> () e = Exp(c) b = Div(a, e) }""",
        var=(20,),
    )
    result = simplify_and_compare(model, given={"trips": np.array(3)})
    assert "Sqrt" not in str(result) and "Exp" not in str(result)


# Files


def with_external_data(folder):
    model = with_weights(
        "g (float[n, 64] x) => (y) { t = Transpose(w) h = MatMul(x, t) y = MatMul(h, v) }",
        w=(48, 64),
        v=(48, 16),
        unused=(100, 100),
    )
    path = folder / "model.onnx"
    copy = onnx.load_from_string(model.SerializeToString())
    onnx.save(copy, path, save_as_external_data=True, location="weights.bin")
    return model, path


def test_external_data_is_rewritten_without_what_was_dropped(tmp_path):
    model, path = with_external_data(tmp_path)
    before = (tmp_path / "weights.bin").read_bytes()
    run("simplify", path, "-o", tmp_path / "out.onnx")
    assert (tmp_path / "weights.bin").read_bytes() == before
    written = sum(file.stat().st_size for file in tmp_path.glob("out.onnx*"))
    assert written < 1.5 * 4 * (48 * 64 + 48 * 16)
    feeds = make_feeds(model, {"n": 2})
    result = onnx.load(tmp_path / "out.onnx")
    assert operators(result) == ["MatMul", "MatMul"]
    assert_close(run_model(result, feeds)[0], run_model(model, feeds)[0])


@pytest.mark.parametrize("damage", ["missing", "short"])
def test_damaged_external_data_is_an_error_that_names_the_weight(tmp_path, damage):
    _, path = with_external_data(tmp_path)
    (tmp_path / "weights.bin").write_bytes(b"too short")
    if damage == "missing":
        (tmp_path / "weights.bin").unlink()
    error = run("simplify", path, "-o", tmp_path / "out.onnx", status=2).stderr
    assert '"w"' in error and "weights.bin" in error
    assert not list(tmp_path.glob("out*"))


def test_a_truncated_weight_is_an_error_that_names_it(tmp_path):
    model = with_weights(TRANSPOSED, w=(8, 64))
    model.graph.initializer[0].raw_data = model.graph.initializer[0].raw_data[:-4]
    assert '"w"' in run("simplify", model, "-o", tmp_path / "out.onnx", status=2).stderr


def test_weights_in_typed_fields_are_folded():
    model = with_weights(TRANSPOSED)
    values = np.arange(80 * 64).tolist()
    model.graph.initializer.append(
        onnx.helper.make_tensor("w", onnx.TensorProto.FLOAT, [80, 64], values)
    )
    assert operators(simplify_and_compare(model, n=2)) == ["MatMul"]


def test_a_model_can_be_simplified_in_place(tmp_path):
    model = with_weights(TRANSPOSED, w=(800, 64))
    path = save(model, tmp_path / "model.onnx")
    run("simplify", path, "-o", path)
    feeds = make_feeds(model, {"n": 2})
    assert_close(run_model(onnx.load(path), feeds)[0], run_model(model, feeds)[0])


# The command


def test_the_table_counts_nodes_and_bytes(tmp_path):
    model = with_weights(TRANSPOSED, w=(8, 64), unused=(10,))
    report = run_json("simplify", model, "-o", tmp_path / "out.onnx")
    assert report["nodes"] == {"before": 2, "after": 1}
    assert report["weight_bytes"] == {"before": 2088, "after": 2048}
    lines = run("simplify", model, "-o", tmp_path / "out.onnx").stdout.splitlines()
    assert lines[-1].split() == ["bytes", "of", "weights", "2088", "2048", "-40"]


def test_passes_can_be_skipped_however_their_names_are_typed(tmp_path):
    model = with_weights(TRANSPOSED, w=(8, 64))
    assert operators(simplify(model, "--skip", "Fold_Constants, fuse-gemms,")) == operators(model)
    error = run("simplify", model, "-o", tmp_path / "out.onnx", "--skip", "fold", status=2).stderr
    assert 'no pass is called "fold"' in error and "fold-constants" in error


def test_other_formats_are_refused(tmp_path):
    path = tmp_path / "graph.ir"
    path.write_text("graph(%x : Tensor):\n  return (%x)\n")
    assert "ONNX" in run("simplify", path, "-o", tmp_path / "out.ir", status=2).stderr
