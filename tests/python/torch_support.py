"""Builds PyTorch's two graph forms without PyTorch."""

import json
import re
import zipfile

LITERAL = re.compile(r'(?<=[(,] )(-?[\d.]+|True|False|None|"[^"]*")(?=[,)])')


def script(inputs, body, result="%y"):
    """TorchScript text. A literal among a node's arguments becomes a prim::Constant, and
    `%s = [%a, 2]` a list of ints."""
    constants = {}

    def hoist(match):
        return f"%c{constants.setdefault(match[1], len(constants))}"

    body = re.sub(r"(%[\w.]+) = \[(.*)\]", r"\1 : int[] = prim::ListConstruct(\2)", body)
    body = LITERAL.sub(hoist, re.sub(r"(::\w+|-> )\(", r"\1( ", body))
    lines = [f"  %c{number} : {_constant(text)}\n" for text, number in constants.items()]
    return f"graph({inputs}):\n{''.join(lines)}{body}\n  return ({result})\n"


def _constant(text):
    if text == "None":
        return "NoneType = prim::Constant()"
    value = json.loads(text.lower() if text[0] in "TF" else text)
    spelling = int(value) if text[0] in "TF" else text
    return f"{type(value).__name__} = prim::Constant[value={spelling}]()"


FLOAT32, INT64, BOOL, BFLOAT16 = 7, 5, 12, 13


def size(value):
    """A recorded size: a number, a symbol's name, or SymPy's text."""
    if isinstance(value, int):
        return {"as_int": value}
    text = f"Symbol('{value}', positive=True, integer=True)" if value.isidentifier() else value
    return {"as_expr": {"expr_str": text, "hint": None}}


def meta(*sizes, dtype=FLOAT32, grad=False, device="cpu", index=None):
    return {
        "dtype": dtype,
        "sizes": [size(value) for value in sizes],
        "requires_grad": grad,
        "device": {"type": device, "index": index},
        "strides": [size(1)] * len(sizes),
        "storage_offset": size(0),
        "layout": 7,
    }


def argument(value):
    """ "x" is a tensor, "#n" a symbolic int and "?b" a symbolic bool. A dict is taken as it is."""
    if isinstance(value, dict):
        return {"as_graph": {"name": "body", "graph": value}} if "nodes" in value else value
    if isinstance(value, str):
        kind = {"#": "as_sym_int", "?": "as_sym_bool"}.get(value[0])
        return {kind: {"as_name": value[1:]}} if kind else {"as_tensor": {"name": value}}
    if not isinstance(value, list):
        return {"as_none": True} if value is None else {f"as_{type(value).__name__}": value}
    if value and all(isinstance(item, int) for item in value):
        return {"as_ints": value}
    if all(isinstance(item, str) and item[0] != "#" for item in value):
        return {"as_tensors": [{"name": item} for item in value]}
    members = [{"as_int": n} if isinstance(n, int) else {"as_name": n[1:]} for n in value]
    return {"as_sym_ints": members}


def node(target, results, *positional, **named):
    """`node("relu.default", ["y"], self="x")`. A target with its module is taken as it is."""
    is_whole = target.startswith(("_operator.", "torch.", "math."))
    inputs = [("", value) for value in positional] + list(named.items())
    return {
        "target": target if is_whole else f"torch.ops.aten.{target}",
        "inputs": [{"name": name, "arg": argument(value), "kind": 1} for name, value in inputs],
        "outputs": [argument(result) for result in results],
        "metadata": {"stack_trace": 'File "model.py"\n  Infinity'},
    }


def graph(inputs, nodes, outputs, records=None):
    """`records` maps a tensor's name to its meta, and "#n" to a size."""
    records = records or {}
    return {
        "inputs": [argument(name) for name in inputs],
        "outputs": [argument(name) for name in outputs],
        "nodes": nodes,
        "tensor_values": {name: value for name, value in records.items() if name[0] != "#"},
        "sym_int_values": {name[1:]: value for name, value in records.items() if name[0] == "#"},
        "sym_bool_values": {},
    }


def program(inputs, nodes, outputs=("y",), records=None, ranges=None, guards=()):
    """`inputs` maps names to records. p_NAME is a parameter, and c_NAME a tensor constant."""

    def spec(name):
        kind = {"p_": "parameter", "c_": "tensor_constant"}.get(name[:2])
        if kind:
            return {kind: {"arg": {"name": name}, f"{kind}_name": name[2:]}}
        return {"user_input": {"arg": argument(name)}}

    return {
        "graph_module": {
            "graph": graph(inputs, nodes, outputs, inputs | (records or {})),
            "signature": {"input_specs": [spec(name) for name in inputs], "output_specs": []},
        },
        "range_constraints": {
            text: {"min_val": low, "max_val": high} for text, (low, high) in (ranges or {}).items()
        },
        "schema_version": {"major": 8, "minor": 20},
        "guards_code": list(guards),
    }


def write_zip(path, entries, compression=zipfile.ZIP_STORED):
    """An entry that is a dict is written as JSON, in the Zip64 form."""
    with zipfile.ZipFile(path, "w", compression) as archive:
        for name, data in entries.items():
            text = json.dumps(data) if isinstance(data, dict) else data
            with archive.open(name, "w", force_zip64=True) as entry:
                entry.write(text.encode() if isinstance(text, str) else text)
    return path
