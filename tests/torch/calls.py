"""Random calls of an operator, made in the installed PyTorch and written down as plain JSON.

An operator is {"name", "operator", "parameters", "returns", "calls"}. A call has its "arguments",
and either its "results" or the first line of PyTorch's "refusal". cases.py reads this form."""

import functools
import importlib
import multiprocessing
import os
import re

import fussy  # noqa: F401 - It registers families.
import torch
import torch.ao.quantization.fx._decomposed  # It registers operators.
import torchvision  # noqa: F401 - So does this.
from claims import dtype_name, shapec
from draws import DTYPE_CODES, Draw, is_axis
from families import fitted_arguments

QUINT8_CODE = 13
MOST_ELEMENTS = 8
OPERATORS_PER_CHILD = 20  # Few, since a kernel may spoil memory without crashing at once.


def qualified_name(schema):
    return f"{schema.name}.{schema.overload_name}".rstrip(".").removeprefix("aten::")


@functools.cache
def bound_schemas():
    """{"add.Tensor": schema} for the operators that have a rule, and that PyTorch has."""
    domains = shapec("rules")[1]["operators"]
    bound = {
        f"{domain}::{name}".removeprefix("aten::") for domain in domains for name in domains[domain]
    }
    schemas = {qualified_name(schema): schema for schema in torch._C._jit_get_all_schemas()}
    return {name: schemas[name] for name in sorted(bound & schemas.keys())}


def map_tensors(function, value):
    if isinstance(value, list):
        return [map_tensors(function, item) for item in value]
    return function(value) if isinstance(value, torch.Tensor) else value


def cloned(arguments):
    return {key: map_tensors(torch.clone, value) for key, value in arguments.items()}


def is_code(argument):
    """Whether it is an integer that stands for a choice."""
    has_coded_type = re.search("ScalarType|Layout|MemoryFormat", str(argument.real_type))
    return bool(has_coded_type) or argument.name in ("dtype", "reduction", "mode")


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
    return cloned(arguments)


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


def vary_placement(draw, schema, arguments):
    """Moves operands to the meta device or gives them gradients, if the plain call succeeds."""
    try:
        call(schema, cloned(arguments))
    except Exception:
        return arguments
    to_meta, share = draw.chance(0.5), draw.choice([0.5, 1])

    def vary(tensor):
        if not draw.chance(share) or tensor.is_quantized:
            return tensor
        if to_meta:
            return tensor.to("meta")
        is_inexact = tensor.is_floating_point() or tensor.is_complex()
        return tensor.requires_grad_(is_inexact).clone()  # A leaf could not be written in place.

    return {key: map_tensors(vary, value) for key, value in arguments.items()}


def tensor_type(tensor):
    """As `--input` spells it. PyTorch's quantized dtypes have no name in shapec."""
    dtype = "" if tensor.is_quantized else dtype_name(tensor.dtype)
    sizes = ",".join(map(str, tensor.shape))
    return f"{dtype}[{sizes}]@{tensor.device}" + "+grad" * tensor.requires_grad


def has_integers(tensor):
    return tensor.dtype in (torch.int64, torch.bool) and not tensor.is_meta and tensor.numel() > 0


def written_argument(value):
    match value:
        case torch.Tensor() if has_integers(value) and value.numel() <= MOST_ELEMENTS:
            return {"tensor": tensor_type(value), "elements": value.flatten().tolist()}
        case torch.Tensor():
            return {"tensor": tensor_type(value)}
        case list():
            return [written_argument(item) for item in value]
        case torch.dtype():
            return DTYPE_CODES.get(value, QUINT8_CODE)
        case torch.device():
            return {"device": str(value)}
    return value


def written_result(draw, result):
    """A tensor of integers has a "probe": a position, its element, the least and the greatest."""
    match result:
        case torch.Tensor() if has_integers(result):
            flat, at = result.flatten(), draw.randrange(result.numel())
            probe = [at, int(flat[at]), int(flat.min()), int(flat.max())]
            return {"tensor": tensor_type(result), "probe": probe}
        case torch.Tensor():
            return {"tensor": tensor_type(result)}
        case list():
            return [written_result(draw, item) for item in result]
    return result if isinstance(result, int) else None


def make_call(schema, name, seed, number):
    draw = Draw(f"{seed} {name} {number}")
    arguments = draw_arguments(draw, schema, name)
    if draw.chance(0.25):
        arguments = vary_placement(draw, schema, arguments)
    written = {"arguments": written_argument(list(arguments.values()))}
    try:
        results = call(schema, arguments)
    except Exception as error:
        return written | {"refusal": str(error).partition("\n")[0]}
    if isinstance(results, torch.Tensor) and min(results.shape, default=0) < 0:
        return written | {"refusal": "a few kernels make a tensor of negative size"}
    results = [results] if len(schema.returns) == 1 else list(results or [])
    return written | {"results": written_result(draw, results)}


def make_calls(jobs):
    """{job: call}, where a job is the arguments of make_call after the schema. They run in a child
    process, since PyTorch crashes on some arguments. Such a job is left out."""

    def work(first, pipe):
        os.dup2(os.open(os.devnull, os.O_WRONLY), 2)  # Kernels print their warnings.
        for job in jobs[first:]:
            pipe.send(make_call(bound_schemas()[job[0]], *job))

    calls, done = {}, 0
    while done < len(jobs):
        reader, writer = multiprocessing.Pipe(duplex=False)
        child = multiprocessing.get_context("fork").Process(target=work, args=(done, writer))
        child.start()
        writer.close()
        try:
            while done < len(jobs) and reader.poll(10):
                calls[jobs[done]] = reader.recv()
                done += 1
        except EOFError:
            pass
        done += 1
        child.kill()
        child.join()
    return calls


def ir_type(kind):
    if isinstance(kind, torch.ListType):
        return ir_type(kind.getElementType()) + "[]"
    if isinstance(kind, torch.OptionalType):
        return ir_type(kind.getElementType()) + "?"
    return {"number": "Scalar", "t": "int"}.get(str(kind), str(kind))


def described(name, calls):
    """A parameter is its name, its type, and whether it is a constant in real graphs."""
    schema = bound_schemas()[name]
    return {
        "name": name,
        "operator": schema.name,
        "parameters": [
            [each.name, ir_type(each.type).rstrip("?"), is_axis(each.name) or is_code(each)]
            for each in schema.arguments
        ],
        "returns": [ir_type(each.type) for each in schema.returns],
        "calls": calls,
    }


def exercise(names, seed, count):
    """Yields each operator with `count` calls."""
    for first in range(0, len(names), OPERATORS_PER_CHILD):
        group = names[first : first + OPERATORS_PER_CHILD]
        calls = make_calls([(name, seed, number) for name in group for number in range(count)])
        for name in group:
            yield described(name, [call for job, call in calls.items() if job[0] == name])


def prepare():
    """Imports once what the children would each import."""
    bound_schemas()
    importlib.import_module("torch._dynamo")  # Many meta kernels do, and it takes a second.
    torch.set_num_threads(1)
    torch.ones(1, device="meta") + torch.ones(1, device="meta")
