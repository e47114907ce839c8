"""Each evaluator agrees with ONNX Runtime, on random constants."""

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper

from simplify_support import SEEDS, assert_close, operators, run_model, simplify
from support import make_model

FLOATS = ["float32", "float32", "float64", "float16"]
SIGNED = ["int8", "int16", "int32", "int64"]
UNSIGNED = ["uint8", "uint16", "uint32", "uint64"]
NUMBERS = [*FLOATS, *SIGNED, *UNSIGNED]
USUAL = ["float32", "float32", "float64", "int32", "int64"]
CASES_FOR_EACH_SEED = 12
RECIPES = {}


class Dice:
    def __init__(self, seed):
        self.random = np.random.default_rng(seed)

    def number(self, least, greatest):
        return int(self.random.integers(least, greatest + 1))

    def pick(self, choices):
        return choices[self.number(0, len(choices) - 1)]

    def shape(self, least_rank=0, greatest_rank=3):
        return [self.number(1, 4) for _ in range(self.number(least_rank, greatest_rank))]

    def axis(self, rank):
        return self.number(-rank, rank - 1)

    def axes(self, rank):
        chosen = self.random.permutation(rank)[: self.number(1, rank)]
        return [int(axis) - rank * self.number(0, 1) for axis in chosen]

    def narrower(self, shape):
        """A shape that broadcasts to this one."""
        return [self.pick([size, size, 1]) for size in shape[self.number(0, len(shape)) :]]

    def tensor(self, dtypes, shape=None, least=-9, greatest=9):
        dtype = np.dtype(dtypes if isinstance(dtypes, str | np.dtype) else self.pick(dtypes))
        shape = self.shape() if shape is None else shape
        if dtype.kind == "f":
            values = self.random.uniform(least, greatest, shape)
            halves = np.clip(np.round(2 * values) / 2, least, greatest)
            return np.asarray(self.pick([values, values, halves])).astype(dtype)
        if dtype.kind == "b":
            return np.asarray(self.random.integers(0, 2, shape)).astype(bool)
        least = max(least, 0) if dtype.kind == "u" else least
        return np.asarray(self.random.integers(least, greatest + 1, shape)).astype(dtype)

    def data(self, least_rank=1):
        return self.tensor([*USUAL, "float16", "bool", "uint8"], self.shape(least_rank))


def recipe(names, opsets=(21,)):
    """A recipe gives a node's inputs and attributes. `outputs` among those counts its outputs."""

    def register(function):
        RECIPES.update({(name, opset): function for name in names.split() for opset in opsets})
        return function

    return register


@recipe("Floor Ceil Round Sqrt Exp Log Sin Cos Atan Sinh Cosh Tanh Asinh Acosh Erf Sigmoid")
@recipe("Softplus Relu HardSwish")
def on_floats(dice, _):
    return [dice.tensor(FLOATS)], {}


@recipe("Tan Asin Acos Atanh")
def on_small_floats(dice, _):
    return [dice.tensor("float32", None, -1, 1)], {}


@recipe("Abs Neg Sign")
def on_numbers(dice, _):
    return [dice.tensor([*FLOATS, *SIGNED])], {}


@recipe("Reciprocal")
def reciprocal(dice, _):
    return [dice.tensor(FLOATS, None, 1, 9)], {}


@recipe("LeakyRelu Elu HardSigmoid")
def with_alpha(dice, _):
    return [dice.tensor("float32")], dice.pick([{}, {"alpha": 0.3}])


@recipe("Gelu")
def gelu(dice, _):
    return [dice.tensor("float32", None, -3, 3)], {"approximate": dice.pick(["none", "tanh"])}


@recipe("IsNaN IsInf")
def classify(dice, name):
    flags = {"detect_negative": dice.number(0, 1), "detect_positive": dice.number(0, 1)}
    values = dice.random.choice([np.nan, np.inf, -np.inf, 1], dice.shape())
    return [np.asarray(values, np.float32)], flags if name == "IsInf" else {}


@recipe("Not BitwiseNot")
def invert(dice, name):
    return [dice.tensor("bool" if name == "Not" else [*SIGNED, *UNSIGNED])], {}


def operands(dice, dtypes, count=2, least=-9, greatest=9):
    shape, dtype = dice.shape(), dice.pick(dtypes)
    return [dice.tensor(dtype, dice.narrower(shape), least, greatest) for _ in range(count)]


@recipe("Add Sub Mul")
def arithmetic(dice, _):
    return operands(dice, NUMBERS, 2, -120, 120), {}


@recipe("Equal Less LessOrEqual Greater GreaterOrEqual")
def comparison(dice, _):
    return operands(dice, USUAL, 2, -1, 1), {}


@recipe("Min Max Sum Mean")
def variadic(dice, name):
    return operands(dice, USUAL if name in ("Min", "Max") else ["float32"], dice.number(1, 3)), {}


@recipe("And Or Xor BitwiseAnd BitwiseOr BitwiseXor")
def bitwise(dice, name):
    return operands(dice, [*SIGNED, *UNSIGNED] if "Bitwise" in name else ["bool"]), {}


@recipe("Div Mod")
def division(dice, name):
    a, b = operands(dice, NUMBERS, 2, -50, 50)
    fmod = {"fmod": int(a.dtype.kind == "f" or dice.number(0, 1))}
    return [a, np.where(b == 0, 7, b).astype(b.dtype)], fmod if name == "Mod" else {}


@recipe("BitShift")
def shift(dice, _):
    return operands(dice, UNSIGNED, 2, 0, 7), {"direction": dice.pick(["LEFT", "RIGHT"])}


@recipe("Pow")
def power(dice, _):
    shape = dice.shape()
    return [dice.tensor(USUAL, shape, 1, 5), dice.tensor(USUAL, dice.narrower(shape), -1, 4)], {}


@recipe("PRelu")
def prelu(dice, _):
    shape = dice.shape()
    return [dice.tensor("float32", shape), dice.tensor("float32", dice.narrower(shape))], {}


@recipe("Where")
def where(dice, _):
    a, b = operands(dice, USUAL)
    return [dice.tensor("bool", dice.narrower(a.shape)), a, b], {}


@recipe("Clip")
def clip(dice, _):
    x = dice.tensor(USUAL)
    return [x, *(dice.pick([None, dice.tensor(x.dtype, [])]) for _ in range(2))], {}


@recipe("Clip", [10])
def old_clip(dice, _):
    return [dice.tensor("float32")], dice.pick([{"min": -1.5}, {"min": 0.0, "max": 6.0}])


@recipe("Cast CastLike")
def cast(dice, name):
    x, to = dice.tensor([*NUMBERS, "bool"]), np.dtype(dice.pick([*NUMBERS, "bool"]))
    if x.dtype.kind == "f" and to.kind == "u":
        x = np.asarray(np.abs(x))
    elif x.dtype.kind == "i":
        x = np.asarray(x * x.dtype.type(np.iinfo(x.dtype).max // 11))
    if name == "CastLike":
        return [x, np.zeros(1, to)], {}
    return [x], {"to": helper.np_dtype_to_tensor_dtype(to)}


@recipe("Reshape Expand Tile")
def with_sizes(dice, name):
    x = dice.data()
    sizes = {
        "Reshape": dice.pick([[-1], [0, -1], [1, *reversed(x.shape)]]),
        "Expand": [2, *(dice.pick([1, size if size > 1 else 2]) for size in x.shape)],
        "Tile": [dice.number(0, 2) for _ in x.shape],
    }
    return [x[(slice(2),) * x.ndim] if name == "Tile" else x, sizes[name]], {}


@recipe("Flatten")
def flatten(dice, _):
    x = dice.data()
    return [x], {"axis": dice.axis(x.ndim)}


@recipe("Squeeze Unsqueeze")
def squeeze(dice, name):
    x = dice.data()
    axes = dice.axes(x.ndim)[:1]
    return [np.expand_dims(x, axes) if name == "Squeeze" else x, axes], {}


@recipe("Transpose")
def transpose(dice, _):
    x = dice.data()
    return [x], dice.pick([{}, {"perm": dice.random.permutation(x.ndim).tolist()}])


@recipe("Slice")
def slice_(dice, _):
    x = dice.data()
    axes = dice.axes(x.ndim)
    ends = [-(2**63), -6, -3, -1, 0, 1, 2, 6, 2**63 - 1]
    starts, stops = ([dice.pick(ends) for _ in axes] for _ in range(2))
    # Going backward to the greatest end, the runtime and its loader disagree, so that node stays.
    steps = [dice.pick([1, 2] if stop == ends[-1] else [1, 2, -1, -2]) for stop in stops]
    return [x, starts, stops, axes, steps], {}


@recipe("Slice", [9])
def old_slice(dice, _):
    return [dice.data()], {"starts": [dice.number(-3, 1)], "ends": [dice.number(-1, 5)]}


@recipe("Split")
def split(dice, _):
    x = dice.data()
    axis = dice.axis(x.ndim)
    first = dice.number(0, x.shape[axis])
    return [x, [first, x.shape[axis] - first]], {"axis": axis, "outputs": 2}


@recipe("Concat")
def concat(dice, _):
    x = dice.data()
    axis = dice.axis(x.ndim)
    others = [np.delete(dice.tensor(x.dtype, x.shape), 0, axis) for _ in range(dice.number(1, 2))]
    return [x, *others], {"axis": axis}


@recipe("DepthToSpace SpaceToDepth")
def blocks(dice, name):
    x = dice.tensor("float32", [dice.number(1, 2), 8, 2, 4])
    mode = {"mode": dice.pick(["DCR", "CRD"])} if name == "DepthToSpace" else {}
    return [x], {"blocksize": 2, **mode}


@recipe("Pad")
def pad(dice, _):
    x = dice.tensor(USUAL, [dice.number(3, 4) for _ in range(dice.number(1, 2))])
    mode = dice.pick(["constant", "edge", "reflect", "wrap"])
    axes = dice.axes(x.ndim)
    pads = [dice.number(-1 if mode == "constant" else 0, 2) for _ in 2 * axes]
    return [x, pads, dice.pick([None, dice.tensor(x.dtype, [])]), axes], {"mode": mode}


@recipe("Pad", [10])
def old_pad(dice, _):
    return [dice.tensor("float32", [3, 2])], {"pads": [1, 0, dice.number(0, 2), 1], "value": 2.5}


@recipe("Trilu")
def trilu(dice, _):
    offset = dice.pick([None, dice.tensor("int64", [], -3, 3)])
    return [dice.tensor(USUAL, dice.shape(2)), offset], {"upper": dice.number(0, 1)}


@recipe("EyeLike")
def eye(dice, _):
    return [dice.tensor(USUAL, dice.shape(2, 2))], {"k": dice.number(-2, 2)}


@recipe("ConstantOfShape")
def fill(dice, _):
    value = onnx.numpy_helper.from_array(dice.tensor(NUMBERS, [1]))
    return [dice.shape(1)], dice.pick([{}, {"value": value}])


@recipe("Range")
def range_(dice, _):
    dtype = dice.pick(USUAL)
    step = dice.tensor(dtype, [], 1, 3) * np.dtype(dtype).type(dice.pick([1, -1]))
    return [dice.tensor(dtype, []), dice.tensor(dtype, []), step], {}


def indices_for(dice, size, shape):
    return dice.tensor(["int64", "int32"], shape, -size, size - 1)


@recipe("Gather")
def gather(dice, _):
    x = dice.data()
    axis = dice.axis(x.ndim)
    return [x, indices_for(dice, x.shape[axis], dice.shape(0, 1))], {"axis": axis}


@recipe("GatherElements")
def gather_elements(dice, _):
    x = dice.data()
    axis = dice.axis(x.ndim)
    shape = [dice.number(1, size) for size in x.shape]
    return [x, indices_for(dice, x.shape[axis], shape)], {"axis": axis}


@recipe("GatherND")
def gather_nd(dice, _):
    x = dice.data(2)
    batch = dice.number(0, 1)
    sizes = x.shape[batch : dice.number(batch + 1, x.ndim)]
    columns = [indices_for(dice, size, [*x.shape[:batch], 2]) for size in sizes]
    return [x, np.stack(columns, -1).astype(np.int64)], {"batch_dims": batch}


REDUCTIONS = ["none", "add", "mul", "min", "max"]


@recipe("ScatterElements")
def scatter_elements(dice, _):
    x = dice.tensor(USUAL, dice.shape(1))
    axis = dice.axis(x.ndim)
    indices = np.argsort(dice.random.random(x.shape), axis)[..., :2]
    attributes = {"axis": axis, "reduction": dice.pick(REDUCTIONS)}
    return [x, indices, dice.tensor(x.dtype, indices.shape)], attributes


@recipe("ScatterND")
def scatter_nd(dice, _):
    x = dice.tensor(USUAL, dice.shape(1))
    depth = dice.number(1, x.ndim)
    places = dice.random.permutation(list(np.ndindex(x.shape[:depth])))[:3]
    updates = dice.tensor(x.dtype, [len(places), *x.shape[depth:]])
    return [x, places, updates], {"reduction": dice.pick(REDUCTIONS)}


@recipe("NonZero")
def nonzero(dice, _):
    return [dice.tensor(["bool", "float32", "int64"], dice.shape(1, 2), -1, 1)], {}


@recipe("Compress")
def compress(dice, _):
    x = dice.data()
    axis = dice.axis(x.ndim)
    return [x, dice.tensor("bool", [x.shape[axis]])], dice.pick([{}, {"axis": axis}])


@recipe("OneHot")
def one_hot(dice, _):
    indices = dice.tensor("int64", dice.shape(1, 2), -5, 5)
    return [indices, 3, dice.tensor("float32", [2])], {"axis": dice.axis(indices.ndim + 1)}


@recipe("ReduceMin ReduceMax ReduceSum ReduceMean ReduceProd ReduceL1 ReduceSumSquare")
@recipe("ReduceL2 ReduceLogSum ReduceLogSumExp")
def reduce(dice, name):
    dtypes = FLOATS if name == "ReduceL2" or "Log" in name else USUAL
    x = dice.tensor(dtypes, dice.shape(1, 2 if name == "ReduceProd" else 3), -2, 3)
    return [x, dice.pick([None, dice.axes(x.ndim)])], {"keepdims": dice.number(0, 1)}


@recipe("ReduceMean", [13])
def old_reduce(dice, _):
    x = dice.tensor("float32", dice.shape(1))
    return [x], {"axes": dice.axes(x.ndim)}


@recipe("ArgMin ArgMax")
def arg_extreme(dice, _):
    x = dice.tensor(["float32", "int32"], dice.shape(1), -1, 1)
    flags = {name: dice.number(0, 1) for name in ("keepdims", "select_last_index")}
    return [x], {"axis": dice.axis(x.ndim), **flags}


@recipe("TopK")
def top_k(dice, _):
    x = dice.tensor(USUAL, dice.shape(1), -2, 2)
    axis = dice.axis(x.ndim)
    attributes = {"axis": axis, "largest": dice.number(0, 1), "outputs": 2}
    return [x, [dice.number(1, x.shape[axis])]], attributes


@recipe("CumSum")
def cumsum(dice, _):
    x = dice.tensor(USUAL, dice.shape(1))
    return [x, dice.axis(x.ndim)], {name: dice.number(0, 1) for name in ("exclusive", "reverse")}


@recipe("Softmax LogSoftmax", [11, 21])
def softmax(dice, _):
    x = dice.tensor(FLOATS, dice.shape(1))
    return [x], {"axis": dice.axis(x.ndim)}


@recipe("LayerNormalization RMSNormalization", [23])
def normalization(dice, name):
    x = dice.tensor("float32", dice.shape(1))
    axis = dice.axis(x.ndim)
    count = dice.number(1, 2) if name == "LayerNormalization" else 1
    parameters = [dice.tensor("float32", x.shape[axis:]) for _ in range(count)]
    return [x, *parameters], {"axis": axis, "epsilon": 0.01}


@recipe("MatMul")
def matmul(dice, _):
    stack, dtype, inner = dice.shape(0, 1), dice.pick(USUAL), dice.number(1, 4)
    a = dice.pick([[inner], [*dice.narrower(stack), 2, inner]])
    b = dice.pick([[inner], [*dice.narrower(stack), inner, 3]])
    return [dice.tensor(dtype, a), dice.tensor(dtype, b)], {}


@recipe("Gemm")
def gemm(dice, _):
    flips = {name: dice.number(0, 1) for name in ("transA", "transB")}
    a = dice.tensor("float32", [2, 3][:: 1 - 2 * flips["transA"]])
    b = dice.tensor("float32", [3, 4][:: 1 - 2 * flips["transB"]])
    c = dice.pick([None, dice.tensor("float32", dice.narrower([2, 4]))])
    return [a, b, c], {"alpha": dice.pick([1.0, 0.5]), "beta": dice.pick([1.0, 0.0, 2.0]), **flips}


@recipe("Einsum")
def einsum(dice, _):
    equation = dice.pick(["i,j->ij", "ij, jk -> ki", "ijk->kj", "ij,ij->", "kij,j,k->ik"])
    terms = equation.split("->")[0].replace(" ", "").split(",")
    inputs = [dice.tensor("float32", ["ijk".index(c) + 2 for c in term]) for term in terms]
    return inputs, {"equation": equation}


@recipe("Resize", [19, 20, 21])
def resize(dice, _):
    x = dice.tensor("float32", [1, 1, dice.number(3, 6), dice.number(3, 6)])
    mode = dice.pick(["nearest", "linear", "cubic"])
    mappings = ["half_pixel", "half_pixel_symmetric", "pytorch_half_pixel", "align_corners"]
    attributes = {
        "mode": mode,
        "coordinate_transformation_mode": dice.pick([*mappings, "asymmetric"]),
        "nearest_mode": dice.pick(["round_prefer_floor", "round_prefer_ceil", "floor", "ceil"]),
        "antialias": int(mode != "nearest" and dice.number(0, 1)),
        "exclude_outside": int(mode == "cubic" and dice.number(0, 1)),
        "cubic_coeff_a": dice.pick([-0.75, -0.5]),
    }
    if dice.number(0, 1):
        return [x, None, None, [1, 1, dice.number(1, 9), dice.number(1, 9)]], attributes
    return [x, None, [1.0, 1.0, *(dice.pick([0.5, 0.6, 1, 1.5, 2]) for _ in range(2))]], attributes


@recipe("Resize", [10])
@recipe("Upsample", [9])
def old_resize(dice, name):
    scales = [dice.pick([1.5, 2, 3, 1 if name == "Upsample" else 0.5]) for _ in range(2)]
    x = dice.tensor("float32", [1, 1, 3, 4])
    return [x, [1.0, 1.0, *scales]], {"mode": dice.pick(["nearest", "linear"])}


def make_case(name, opset, dice, prefix):
    inputs, attributes = RECIPES[name, opset](dice, name)
    names = ["" if value is None else f"{prefix}x{i}" for i, value in enumerate(inputs)]
    outputs = [f"{prefix}y{i}" for i in range(attributes.pop("outputs", 1))]
    constants = {key: value for key, value in zip(names, inputs) if key}
    return helper.make_node(name, names, outputs, **attributes), constants


def model_of(cases, opset):
    nodes = [node for node, _ in cases]
    constants = {key: value for _, some in cases for key, value in some.items()}
    return make_model(nodes, {}, [y for node in nodes for y in node.output], constants, opset)


def has_kernel(case, opset):
    try:
        run_model(model_of([case], opset))
    except Exception as error:
        if "NOT_IMPLEMENTED" not in str(error):
            raise
        return False
    return True


@pytest.mark.parametrize(("name", "opset"), RECIPES)
def test_an_operator_is_folded_as_the_runtime_computes_it(name, opset):
    for seed in SEEDS:
        dice = Dice([seed, opset, *name.encode()])
        cases = [make_case(name, opset, dice, f"c{i}") for i in range(CASES_FOR_EACH_SEED)]
        try:
            expected = run_model(model_of(cases, opset))
        except Exception:
            cases = [case for case in cases if has_kernel(case, opset)]
            expected = run_model(model_of(cases, opset))
        folded = simplify(model_of(cases, opset))
        # A Resize stays where a source coordinate is within rounding of a tie.
        assert operators(folded).count(name) <= (6 if name == "Resize" else 0), seed
        made_by = [case for case in cases for _ in case[0].output]
        for actual, wanted, case in zip(run_model(folded), expected, made_by, strict=True):
            assert_close(actual, wanted, f"seed {seed}: {helper.printable_node(case[0])} {case[1]}")


@pytest.mark.parametrize(
    "narrow",
    ["FLOAT16", "BFLOAT16", "FLOAT8E4M3FN", "FLOAT8E4M3FNUZ", "FLOAT8E5M2", "FLOAT8E5M2FNUZ"],
)
def test_narrow_floats_round_as_in_the_runtime(narrow):
    """The values have few bits, so that many are ties, and reach down among the subnormals."""
    random = np.random.default_rng(0)
    bits = random.integers(1, 14, 4000)
    x = np.round(random.uniform(-1, 1, 4000) * 2.0**bits) * 2.0 ** (
        random.integers(-26, 8, 4000) - bits
    )
    nodes = [
        helper.make_node("Cast", ["x"], ["narrow"], to=getattr(TensorProto, narrow)),
        helper.make_node("Reshape", ["narrow", "sizes"], ["matrix"]),
        helper.make_node("Cast", ["matrix"], ["y"], to=TensorProto.FLOAT),
    ]
    model = make_model(nodes, {}, ["y"], {"x": x.astype(np.float32), "sizes": [2, -1]})
    folded = simplify(model)
    assert operators(folded) == []
    np.testing.assert_array_equal(run_model(folded)[0], run_model(model)[0])


def random_step(dice, shape):
    """A node's operator, further inputs and attributes, and the shape that it gives."""
    axis = dice.number(0, len(shape) - 1)
    size = shape[axis]
    kind = dice.pick(
        ["Transpose", "Reshape", "Slice", "Mul", "Concat", "Gather", "CumSum", "MatMul"]
    )
    if kind == "Transpose":
        order = dice.random.permutation(len(shape)).tolist()
        return kind, [], {"perm": order}, [shape[i] for i in order]
    if kind == "Reshape":
        sizes = dice.random.permutation(shape).tolist()
        return kind, [sizes], {}, sizes
    if kind == "Mul":
        return kind, [dice.tensor("float32", dice.narrower(shape), -1, 1)], {}, shape
    if kind == "CumSum":
        return kind, [axis], {}, shape
    if kind == "MatMul":
        return kind, [dice.tensor("float32", [shape[-1]] * 2, -1, 1)], {}, shape
    if kind == "Gather":
        return kind, [indices_for(dice, size, [size])], {"axis": axis}, shape
    if kind == "Slice":
        ends = dice.pick([[[1], [size], [axis], [1]], [[-1], [0], [axis], [-1]]])
        return kind, ends, {}, [*shape[:axis], size - 1, *shape[axis + 1 :]]
    other = dice.tensor("float32", [*shape[:axis], 3, *shape[axis + 1 :]])
    return kind, [other], {"axis": axis}, [*shape[:axis], size + 3, *shape[axis + 1 :]]


@pytest.mark.parametrize("chain", range(12))
def test_a_chain_on_a_large_weight_is_computed_in_parts(chain):
    for seed in SEEDS:
        dice = Dice([seed, chain])
        shape = [dice.number(20, 40), dice.number(50, 70), dice.number(90, 110)]
        nodes, constants = [], {"v0": dice.tensor("float32", shape)}
        for step in range(dice.number(1, 6)):
            kind, inputs, attributes, shape = random_step(dice, shape)
            named = {f"c{step}_{i}": value for i, value in enumerate(inputs)}
            constants |= named
            nodes.append(
                helper.make_node(kind, [f"v{step}", *named], [f"v{step + 1}"], **attributes)
            )
        model = make_model(nodes, {}, nodes[-1].output, constants)
        folded = simplify(model)
        assert set(operators(folded)) <= {"Identity"}
        assert_close(run_model(folded)[0], run_model(model)[0], str(operators(model)))
