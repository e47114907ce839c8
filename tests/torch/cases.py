"""One call of an operator: what PyTorch makes of it, and the same call as TorchScript IR."""

import json
import re
from dataclasses import dataclass, field

import torch
from claims import dtype_name, properties
from draws import DTYPE_CODES, Draw, is_axis
from families import fitted_arguments

QUINT8_CODE = 13


def describe(tensor):
    place = "@meta" * tensor.is_meta + "+grad" * tensor.requires_grad
    return f"{dtype_name(tensor.dtype)}{list(tensor.shape)}{place}"


def map_tensors(function, value):
    if isinstance(value, list):
        return [map_tensors(function, item) for item in value]
    return function(value) if isinstance(value, torch.Tensor) else value


def is_code(argument):
    """Whether it is an integer that stands for a choice."""
    has_coded_type = re.search("ScalarType|Layout|MemoryFormat", str(argument.real_type))
    return has_coded_type or argument.name in ("dtype", "reduction", "mode")


def draw_arguments(draw, schema, name):
    try:
        given = fitted_arguments(draw, name)
    except (RuntimeError, IndexError, ValueError, ZeroDivisionError):
        given = {}  # The draws did not suit the family; unfitted arguments are a case too.
    arguments = {
        argument.name: given[argument.name] if argument.name in given else draw.argument(argument)
        for argument in schema.arguments
    }
    free = [argument.name for argument in schema.arguments if not is_code(argument)]
    if free and draw.chance(0.35):
        key = draw.choice(free)
        arguments[key] = draw.disturb(arguments[key])
    return {key: map_tensors(torch.clone, value) for key, value in arguments.items()}


def call(schema, arguments):
    if schema.name in ("aten::tensor", "aten::as_tensor") and isinstance(
        arguments.get("data"), list
    ):
        return torch.tensor(**arguments)  # torch.ops cannot pass a generic list.
    namespace, name = schema.name.split("::")
    packet = getattr(getattr(torch.ops, namespace), name)
    positional = [arguments[a.name] for a in schema.arguments if not a.kwarg_only]
    keywords = {a.name: arguments[a.name] for a in schema.arguments if a.kwarg_only}
    return getattr(packet, schema.overload_name or "default")(*positional, **keywords)


@dataclass
class Case:
    """Writes its part of a graph, with names that start with `tag`, and notes what must hold."""

    tag: str
    draw: Draw
    is_symbolic: bool
    hides_integers: bool = False
    summary: str = ""
    refusal: str | None = None
    inputs: dict = field(default_factory=dict)  # name: (IR type, --input specification or None)
    lines: list = field(default_factory=list)
    sizes: dict = field(default_factory=dict)  # symbol: its value in PyTorch's run
    results: dict = field(default_factory=dict)  # name: what PyTorch gave, as in shapec's JSON
    probes: dict = field(default_factory=dict)  # name: an element of a result

    def node(self, kind, operator, *operands):
        name = f"{self.tag}v{len(self.lines)}"
        self.lines.append(f"%{name} : {kind} = {operator}({', '.join(operands)})")
        return f"%{name}"

    def constant(self, kind, value):
        return self.node(kind, f"prim::Constant[value={value}]")

    def symbol(self, value):
        same = [name for name, size in self.sizes.items() if size == value]
        name = same[0] if same and self.draw.chance(0.5) else f"{self.tag}s{len(self.sizes)}"
        self.sizes[name] = value
        return name

    def tensor(self, tensor):
        is_plain = tensor.device.type == "cpu" and 0 < tensor.numel() <= 8
        if tensor.dtype in (torch.int64, torch.bool) and is_plain and self.draw.chance(0.5):
            return self.tensor_with_elements(tensor)
        sizes = [
            self.symbol(size) if self.is_symbolic and self.draw.chance(0.6) else str(size)
            for size in tensor.shape
        ]
        spec = f"{dtype_name(tensor.dtype)}[{','.join(sizes)}]@{tensor.device}"
        name = f"{self.tag}x{len(self.inputs)}"
        self.inputs[name] = ("Tensor", spec + "+grad" * tensor.requires_grad)
        return f"%{name}"

    def tensor_with_elements(self, tensor):
        elements = self.value(
            tensor.flatten().tolist(), f"{type(tensor.flatten()[0].item()).__name__}[]"
        )
        none, no = self.value(None), self.value(False)
        flat = self.node("Tensor", "aten::tensor", elements, none, none, no)
        shape = [self.constant("int", size) for size in tensor.shape]
        return self.node(
            "Tensor", "aten::view", flat, self.node("int[]", "prim::ListConstruct", *shape)
        )

    def integer(self, value):
        if not (self.is_symbolic and self.hides_integers) or value < 0 or self.draw.chance(0.75):
            return self.constant("int", value)
        name = f"{self.tag}x{len(self.inputs)}"
        self.inputs[name] = ("Tensor", f"float32[{self.symbol(value)}]")
        return self.node("int", "aten::size", f"%{name}", self.constant("int", 0))

    def value(self, value, kind=""):
        match value:
            case None:
                return self.node("NoneType", "prim::Constant")
            case torch.Tensor():
                return self.tensor(value)
            case list():
                return self.node(kind, "prim::ListConstruct", *map(self.value, value))
            case bool():
                return self.constant("bool", int(value))
            case int():
                return self.integer(value)
            case float():
                return self.constant("float", repr(value))
            case torch.dtype():
                return self.constant("int", DTYPE_CODES.get(value, QUINT8_CODE))
            case torch.device():
                return self.constant("Device", json.dumps(str(value)))
        return self.constant("str", json.dumps(value))

    def operand(self, argument, value):
        """Axes and codes are constants, as in real graphs."""
        self.hides_integers = not is_axis(argument.name) and not is_code(argument)
        return self.value(value, ir_type(argument.type).rstrip("?"))

    def operation(self, schema, arguments):
        """Writes the node, and gives the names of its outputs."""
        operands = [
            self.operand(argument, arguments[argument.name]) for argument in schema.arguments
        ]
        names = [f"{self.tag}y{i}" for i in range(len(schema.returns))]
        outputs = [f"%{name} : {ir_type(r.type)}" for name, r in zip(names, schema.returns)]
        self.lines.append(f"{', '.join(outputs)} = {schema.name}({', '.join(operands)})")
        return names

    def expect(self, name, result):
        if isinstance(result, list):
            kind = "Tensor" if result and isinstance(result[0], torch.Tensor) else "int"
            for i, item in enumerate(result[:4]):
                picked = self.node(kind, "aten::__getitem__", f"%{name}", self.constant("int", i))
                self.expect(picked[1:], item)
            self.expect(self.node("int", "aten::len", f"%{name}")[1:], len(result))
        elif isinstance(result, torch.Tensor):
            self.results[name] = properties(result)
            self.probe(name, result)
        elif isinstance(result, int):
            self.probes[name] = result

    def probe(self, name, result):
        """Elements and extremes are seen only through the integers taken from them."""
        if result.dtype not in (torch.int64, torch.bool) or result.is_meta or not result.numel():
            return
        zero, at = self.constant("int", 0), self.draw.randrange(result.numel())
        flat = self.node("Tensor", "aten::flatten", f"%{name}", zero, self.constant("int", -1))
        picks = {
            self.node(
                "Tensor", "aten::select", flat, zero, self.constant("int", at)
            ): result.flatten()[at],
            self.node("Tensor", "aten::max", flat): result.max(),
            self.node("Tensor", "aten::min", flat): result.min(),
        }
        for tensor, element in picks.items():
            self.probes[self.node("int", "aten::Int", tensor)[1:]] = int(element)


def ir_type(kind):
    if isinstance(kind, torch.ListType):
        return ir_type(kind.getElementType()) + "[]"
    if isinstance(kind, torch.OptionalType):
        return ir_type(kind.getElementType()) + "?"
    return {"number": "Scalar", "t": "int"}.get(str(kind), str(kind))


def vary_placement(draw, schema, arguments):
    """Moves operands to the meta device or gives them gradients, if the plain call succeeds."""
    try:
        call(schema, {key: map_tensors(torch.clone, value) for key, value in arguments.items()})
    except Exception:
        return arguments
    to_meta, share = draw.chance(0.5), draw.choice([0.5, 1])

    def vary(tensor):
        if not draw.chance(share):
            return tensor
        if to_meta:
            return tensor.to("meta")
        is_inexact = tensor.is_floating_point() or tensor.is_complex()
        return tensor.requires_grad_(is_inexact).clone()  # A leaf could not be written in place.

    return {key: map_tensors(vary, value) for key, value in arguments.items()}


def make_case(schema, name, seed, number):
    draw = Draw(f"{seed} {name} {number}")
    case = Case(f"c{number}", draw, is_symbolic=number % 2 == 1)
    arguments = draw_arguments(draw, schema, name)
    if draw.chance(0.25):
        arguments = vary_placement(draw, schema, arguments)
    names = case.operation(schema, arguments)
    shown = (f"{key}={map_tensors(describe, value)}" for key, value in arguments.items())
    case.summary = ", ".join(shown)
    try:
        results = call(schema, arguments)
    except Exception as error:
        case.refusal = str(error).partition("\n")[0]
        return case
    if isinstance(results, torch.Tensor) and min(results.shape, default=0) < 0:
        case.refusal = "a few kernels make a tensor of negative size, which nothing can use"
        return case
    for output, result in zip(names, results if len(names) > 1 else [results]):
        case.expect(output, result)
    return case
