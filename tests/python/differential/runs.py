"""A seed's graph, and its runs in ONNX Runtime."""

import contextlib
import functools
import random
from typing import NamedTuple

import numpy as np
import onnx

from support import runtime_session

from .builder import SYMBOLS, Builder, random_array
from .recipes import grow

OPSETS = (9, 10, 11, 11, 12, 13, 13, 15, 16, 17, 17, 18, 18, 19, 20, 21, 21, 23, 23, 24, 25)
LARGEST = 9


def generate(seed):
    """A model, and the sizes to run it at. It does run at the first."""
    chooser = random.Random(seed)
    g = Builder(chooser, chooser.choice(OPSETS))
    g.new_input([g.some_size() for _ in range(chooser.randint(1, 4))])
    grow(g, chooser.randint(3, 9))
    trials = [g.sizes]
    trials += [g.sizes | {symbol: size} for symbol in SYMBOLS for size in (0, 1)]
    trials += [g.sizes | {symbol: chooser.randint(2, LARGEST)} for symbol in SYMBOLS]
    trials += [{symbol: chooser.randint(0, most) for symbol in SYMBOLS} for most in (1, 3, LARGEST)]
    return g.finish(), trials


@functools.lru_cache(maxsize=4096)
def feed(name, shape, element_type):
    dtype = onnx.helper.tensor_dtype_to_np_dtype(element_type)
    return random_array(np.random.default_rng([*name.encode(), *shape]), shape, dtype)


def signature(model):
    """Each input's name, its sizes or their symbols, and its element type."""
    tensors = ((info.name, info.type.tensor_type) for info in model.graph.input)
    return [
        (name, [dim.dim_param or dim.dim_value for dim in tensor.shape.dim], tensor.elem_type)
        for name, tensor in tensors
    ]


class Run(NamedTuple):
    sizes: dict  # The model's symbols, and its inputs of one integer, which are symbols too.
    feeds: dict
    values: dict


def completed_runs(model, trials):
    try:
        session = runtime_session(model)
    except Exception:  # Its own checks refuse the model.
        return []
    inputs, outputs = signature(model), [info.name for info in model.graph.output]
    used = {dim for _, dims, _ in inputs for dim in dims}
    distinct = {tuple(item for item in sizes.items() if item[0] in used): 0 for sizes in trials}
    runs = []
    for sizes in map(dict, distinct):
        feeds = {
            name: feed(name, tuple(sizes.get(dim, dim) for dim in dims), element_type)
            for name, dims, element_type in inputs
        }
        integers = {
            name: x.item() for name, x in feeds.items() if x.size == 1 and x.dtype.kind == "i"
        }
        with contextlib.suppress(Exception):
            values = dict(zip(outputs, session.run(outputs, feeds)))
            runs.append(Run(sizes | integers, feeds, values))
    return runs
