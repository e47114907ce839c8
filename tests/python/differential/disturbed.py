"""The operator tests of the onnx package, each with an operand or an attribute a little off.

Random graphs are well formed, so only these reach what kernels and the loader make of the rest."""

import functools
import random
from collections import defaultdict
from pathlib import Path

import numpy as np
import onnx
from onnx import AttributeProto, helper, numpy_helper

import shapec

from .ask import IS_IN_SHAPEC
from .promises import has_allowed_contents
from .runs import Run
from .runtime import Session
from .written import attempt

SUITE = Path(onnx.__file__).parent / "backend/test/data/node"
NEWEST_OPSET = 25  # That ONNX Runtime has kernels for.
TYPE_ATTRIBUTES = ("to", "dtype", "output_dtype", "output_datatype")


def read_case(folder):
    """A model of one node on tensors of NumPy's own types, and its inputs. Otherwise None."""
    model = onnx.load(folder / "model.onnx")
    graph = model.graph
    is_plain = len(graph.node) == 1 and not any(a.HasField("g") for a in graph.node[0].attribute)
    types = [info.type.tensor_type.elem_type for info in (*graph.input, *graph.output)]
    if not is_plain or not all(0 < kind <= 13 and kind != 8 for kind in types):
        return None
    files = (folder / f"test_data_set_0/input_{i}.pb" for i in range(len(graph.input)))
    return model, [numpy_helper.to_array(onnx.load_tensor(file)) for file in files]


@functools.cache
def cases_by_operator():
    cases = defaultdict(list)
    for case in filter(None, map(read_case, sorted(SUITE.iterdir()))):
        cases[case[0].graph.node[0].op_type].append(case)
    return list(cases.values())


def nearby(chooser, number):
    return max(-100, min(100, chooser.choice([number + 1, number - 1, number + 3, 0, -1])))


def disturb_attribute(chooser, attribute):
    if attribute.type == AttributeProto.INT:
        attribute.i = nearby(chooser, attribute.i)
    elif attribute.ints and chooser.random() < 0.7:
        at = chooser.randrange(len(attribute.ints))
        attribute.ints[at] = nearby(chooser, attribute.ints[at])
    else:
        attribute.ints[:] = chooser.choice([[*attribute.ints, 1], attribute.ints[:-1]])


def disturb_operand(chooser, arrays):
    index = chooser.randrange(len(arrays))
    array, kind = arrays[index], chooser.random()
    if kind < 0.3 and array.dtype.kind == "i" and 0 < array.size <= 16:
        array = arrays[index] = array.copy()
        at = chooser.randrange(array.size)
        array.flat[at] = nearby(chooser, int(array.flat[at]))
        return
    shape, axis = list(array.shape), chooser.randint(0, array.ndim)
    if kind > 0.9 and array.ndim:
        shape[axis - 1] = 0
    elif kind < 0.45 or axis == array.ndim:
        shape.insert(axis, chooser.choice([1, 1, 2]))
    elif kind < 0.6:
        del shape[axis]
    else:
        shape[axis] = max(nearby(chooser, shape[axis]), 0)
    alike = [i for i, other in enumerate(arrays) if other.shape == array.shape]
    for i in alike if chooser.random() < 0.4 else [index]:
        arrays[i] = np.resize(arrays[i], shape)


def with_inputs(model, feeds, is_blind):
    """A blind model tells the loader nothing, so that only the kernel judges the operands."""
    result = onnx.ModelProto()
    result.CopyFrom(model)
    del result.graph.input[:]
    for name, array in feeds.items():
        kind = helper.np_dtype_to_tensor_dtype(array.dtype)
        if not is_blind and array.size <= (10 if array.dtype.kind == "f" else 128):
            result.graph.initializer.append(numpy_helper.from_array(array, name))
        else:
            shape = None if is_blind else array.shape
            result.graph.input.append(helper.make_tensor_value_info(name, kind, shape))
    return result


def generate(seed):
    """A model, and what to feed it."""
    chooser = random.Random(seed)
    operators = cases_by_operator()
    original, arrays = chooser.choice(operators[seed % len(operators)])
    model, arrays = onnx.ModelProto.FromString(original.SerializeToString()), list(arrays)
    attributes = [
        attribute
        for attribute in model.graph.node[0].attribute
        if attribute.type in (AttributeProto.INT, AttributeProto.INTS)
        and attribute.name not in TYPE_ATTRIBUTES
    ]
    for _ in range(chooser.choice([1, 1, 2, 2, 3])):
        if attributes and chooser.random() < 0.25:
            disturb_attribute(chooser, chooser.choice(attributes))
        elif arrays:
            disturb_operand(chooser, arrays)
    model.ir_version = min(model.ir_version, 10) if model.ir_version > 3 else 4
    for opset in model.opset_import:
        opset.version = min(opset.version, NEWEST_OPSET)
    for output in model.graph.output:
        output.ClearField("type")
    return model, {info.name: array for info, array in zip(model.graph.input, arrays)}


def answer(function, model):
    """None if it finds the node malformed, which is in order here."""
    IS_IN_SHAPEC.value = True
    result = attempt(function, model.SerializeToString())
    IS_IN_SHAPEC.value = False
    is_false = isinstance(result, shapec.ConflictError) and "assum" not in str(result)
    assert not is_false, f"refuses a node that runs: {result}"
    return None if isinstance(result, shapec.Error) else result


def contradicts(shape, array):
    sizes = zip(shape, array.shape)
    return len(shape) != array.ndim or any(isinstance(a, int) and a != b for a, b in sizes)


def check_failure(model, feeds, error):
    verdict = answer(shapec.check, model)
    is_promised = verdict and verdict.outcome == "runs" and "bad_alloc" not in str(error)
    assert not (
        is_promised and has_allowed_contents(verdict.to_dict(), Run({}, feeds, {}, True))
    ), f"check promises a run that fails: {error}"


def check_results(model, results):
    analysis = answer(shapec.infer, model)
    if not analysis:
        return
    report = analysis.to_dict()
    for name, array in results.items():
        shape = report["values"][name].get("shape")
        is_false = shape is not None and not report["assumes"] and contradicts(shape, array)
        assert not is_false, f"{name}: {shape}, but {array.shape}"

    # In a larger graph, annotations could tell the loader all that this model does.
    if any(output.HasField("type") for output in analysis.to_onnx().graph.output):
        session = attempt(Session, model)
        assert not isinstance(session, Exception), f"shapec does not foresee the loader: {session}"
        for output in session.session.outputs_meta:
            is_false = output.shape and output.name in results
            is_false = is_false and contradicts(output.shape, results[output.name])
            assert not is_false, f"shapec does not foresee the loader's false {output.shape}"


def find_fault(seed):
    """What is wrong, or None, and how many runs were compared."""
    model, feeds = generate(seed)
    session = attempt(Session, with_inputs(model, feeds, is_blind=True))
    if isinstance(session, Exception):
        return None, 0
    names = [output.name for output in model.graph.output]
    results = attempt(session.run, names, feeds)
    model = with_inputs(model, feeds, is_blind=False)
    try:
        if isinstance(results, Exception):
            check_failure(model, feeds, results)
        else:
            check_results(model, {k: v for k, v in zip(names, results) if v is not None})
    except AssertionError as error:
        shapes = {name: array.shape for name, array in feeds.items()}
        return f"{error}\n{onnx.printer.to_text(model.graph.node[0])} {shapes}", 1
    return None, 1
