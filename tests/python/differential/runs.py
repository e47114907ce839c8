"""A seed's graph, and its runs in ONNX Runtime."""

import functools
import math
import random
import zlib
from typing import NamedTuple

import numpy as np
import onnx

from support import evaluate

from .builder import SYMBOLS, Builder, random_array
from .recipes import grow
from .runtime import Session

OPSETS = (9, 10, 11, 11, 12, 13, 13, 15, 16, 17, 17, 18, 18, 19, 20, 21, 21, 23, 23, 24, 25)
LARGEST = 9


def signature(model):
    """Each input's name, its sizes or their labels, and its element type."""
    tensors = ((info.name, info.type.tensor_type) for info in model.graph.input)
    return [
        (name, [dim.dim_param or dim.dim_value for dim in tensor.shape.dim], tensor.elem_type)
        for name, tensor in tensors
    ]


def labelled_axes(inputs):
    """{"v1_0": label} for the axes whose label only repeats or combines the names of others."""
    named, axes = set(), {}
    for name, dims, _ in inputs:
        for axis, dim in enumerate(dims):
            if dim in SYMBOLS and dim not in named:
                named.add(dim)
            elif isinstance(dim, str):
                axes[f"{name}_{axis}"] = dim
    return axes


def generate(seed, has_weights=False):
    """A model, and the sizes to run it at. It does run at the first.

    The last sizes give some input axes other sizes than their labels state.
    """
    chooser = random.Random(seed)
    g = Builder(chooser, chooser.choice(OPSETS), has_weights=has_weights)
    g.new_input([g.some_size() for _ in range(chooser.randint(1, 4))])
    grow(g, chooser.randint(2, 6) if has_weights else chooser.randint(3, 9))
    model = g.finish()
    trials = [g.sizes]
    trials += [g.sizes | {symbol: size} for symbol in SYMBOLS for size in (0, 1)]
    trials += [g.sizes | {symbol: chooser.randint(2, LARGEST)} for symbol in SYMBOLS]
    trials += [{symbol: chooser.randint(0, most) for symbol in SYMBOLS} for most in (1, 3, LARGEST)]
    axes = list(labelled_axes(signature(model)))
    for axis in chooser.sample(axes, min(len(axes), 3)):
        trials += [g.sizes | {axis: 1}, g.sizes | {axis: chooser.randint(2, LARGEST)}]
        trials += [g.sizes | {chooser.choice(SYMBOLS): 1, axis: chooser.randint(2, LARGEST)}]
    return model, trials


@functools.cache
def random_elements(element_type):
    dtype = onnx.helper.tensor_dtype_to_np_dtype(element_type)
    return random_array(np.random.default_rng(0), [1 << 18], dtype)


def feed(name, shape, element_type):
    """A stretch of one random array, since seeding a generator takes longer than most runs."""
    start = zlib.crc32(f"{name}{shape}".encode()) % (1 << 16)
    elements = random_elements(element_type)[start:]
    # It is a copy, since the order of a sum depends on the alignment.
    return np.resize(elements[: math.prod(shape)], shape)


class Run(NamedTuple):
    sizes: dict  # Of the symbols, of labelled axes such as v1_0, and of inputs of one integer.
    feeds: dict
    values: dict
    keeps_names: bool


def run_trials(model, trials):
    """The runs that complete, and each that fails with its error."""
    try:
        session = Session(model)
    except Exception:  # Its own checks refuse the model.
        return [], []
    inputs, outputs = signature(model), [info.name for info in model.graph.output]
    axes = labelled_axes(inputs)
    labels = " ".join(str(dim) for _, dims, _ in inputs for dim in dims).split()
    seen, runs, failures = set(), [], []
    for trial in trials:
        stated = {axis: evaluate(label, trial) for axis, label in axes.items()}
        sizes = stated | {key: n for key, n in trial.items() if key in labels or key in axes}
        if (key := tuple(sorted(sizes.items()))) in seen:
            continue
        seen.add(key)
        feeds = {}
        for name, dims, element_type in inputs:
            shape = (sizes.get(f"{name}_{i}", sizes.get(dim, dim)) for i, dim in enumerate(dims))
            feeds[name] = feed(name, tuple(shape), element_type)
        integers = {
            name: x.item() for name, x in feeds.items() if x.size == 1 and x.dtype.kind == "i"
        }
        run = Run(sizes | integers, feeds, {}, stated.items() <= sizes.items())
        try:
            run.values.update(zip(outputs, session.run(outputs, feeds)))
            runs.append(run)
        except Exception as error:
            if "bad_alloc" not in str(error):  # No promise covers running out of memory.
                failures.append((run, str(error)))
    return runs, failures
