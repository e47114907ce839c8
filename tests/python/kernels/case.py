"""One node, with a symbol of its own for every axis of every input, and the sizes to run it at."""

import re
from dataclasses import dataclass, replace

import numpy as np
from onnx import TensorProto
from onnx.helper import make_attribute

from support import node_model

SIZES = {"b": 2, "s": 3, "p": 4, "l": 5, "d": 8, "n": 6, "m": 7, "c": 4, "h": 9, "w": 10, "g": 16}


@dataclass
class Input:
    """`int32[b, s]=p+1`: the sizes and the elements, repeated, in terms of SIZES.

    A size such as `8#` is declared as that constant.
    """

    dtype: str
    axes: list
    fill: str | None

    @staticmethod
    def parse(text):
        dtype, axes, fill = re.fullmatch(r"(\w*)\[(.*?)\](?:=(.*))?", text).groups()
        return Input(dtype or "float32", axes.split(",") if axes else [], fill)

    def declared(self, name):
        sizes = [x[:-1] if x.endswith("#") else f"{name}_{i}" for i, x in enumerate(self.axes)]
        return f"{self.dtype}[{','.join(sizes)}]"

    def array(self, shape, sizes):
        if self.dtype == "string":
            return np.full(shape, "a b", object)
        if self.fill:
            return np.resize(np.asarray(eval(self.fill, dict(sizes)), self.dtype), shape)
        return np.ones(shape, self.dtype)


@dataclass
class Trial:
    sizes: dict
    shapes: dict

    def with_size(self, name, axis, size):
        shape = [*self.shapes[name][:axis], size, *self.shapes[name][axis + 1 :]]
        return replace(self, shapes=self.shapes | {name: shape})


@dataclass
class Case:
    op: str
    arguments: list
    # A letter for each: `e` is exact, `f` too and declared float32, `d` depends on data, and `-`
    # is left out.
    outputs: str
    attributes: dict

    @property
    def inputs(self):
        return {f"x{i}": x for i, x in enumerate(self.arguments) if isinstance(x, Input)}

    def model(self):
        domain, _, op = self.op.rpartition("::")
        arguments = [
            x.declared(f"x{i}") if isinstance(x, Input) else x for i, x in enumerate(self.arguments)
        ]
        model = node_model(
            op,
            *arguments,
            outputs=len(self.outputs),
            opset=9 if domain == "old" else 21,
            domain={"": "com.microsoft", "old": "", "onnx": ""}.get(domain, domain),
        )
        model.graph.node[0].attribute.extend(make_attribute(*x) for x in self.attributes.items())
        for index in reversed(range(len(self.outputs))):
            if self.outputs[index] == "-":
                model.graph.node[0].output[index] = ""
                del model.graph.output[index]
            elif self.outputs[index] == "f":
                model.graph.output[index].type.tensor_type.elem_type = TensorProto.FLOAT
        return model

    def trial(self, **changes):
        sizes = SIZES | changes
        shapes = {name: [eval(a, dict(sizes)) for a in x.axes] for name, x in self.inputs.items()}
        return Trial(sizes, shapes)

    def consistent_trials(self, choices):
        """Inputs that agree with each other, with one of SIZES changed."""
        text = " ".join(f"{x.axes} {x.fill}" for x in self.inputs.values())
        for name in sorted(SIZES.keys() & re.findall(r"\w+", text)):
            for size in choices(SIZES[name]):
                trial = self.trial(**{name: size})
                if all(n >= 0 for shape in trial.shapes.values() for n in shape):
                    yield trial

    def mismatches(self, trial, choices):
        """The trial with one axis changed."""
        for name, shape in trial.shapes.items():
            for axis, size in enumerate(shape):
                if not self.inputs[name].axes[axis].endswith("#"):
                    for other in sorted(set(choices(size)) - {size, -1}):
                        yield trial.with_size(name, axis, other)

    def feeds(self, trial):
        return {name: x.array(trial.shapes[name], trial.sizes) for name, x in self.inputs.items()}


def symbols_of(feeds):
    sizes = {f"{name}_{i}": n for name, x in feeds.items() for i, n in enumerate(x.shape)}
    return sizes | {name: x.item() for name, x in feeds.items() if x.size == 1}


def case(op, *arguments, outputs="e", **attributes):
    """A string is an Input, None is left out, and anything else is a constant.

    The domain is com.microsoft unless `op` names one; `onnx::` and `old::` are ONNX's own.
    """
    parsed = [Input.parse(x) if isinstance(x, str) else x for x in arguments]
    return Case(op, parsed, outputs, attributes)


def run_kernel(session, feeds):
    """{output: array}, or the runtime's message if it refuses."""
    try:
        return dict(zip((info.name for info in session.get_outputs()), session.run(None, feeds)))
    except Exception as error:  # The runtime's errors have no common base.
        return str(error)
