"""Holds shapec against calls that calls.py wrote down. This needs no PyTorch.

Each call becomes a few lines of TorchScript IR, in which sizes and integer arguments may hide
behind symbols. It is wrong if shapec states a shape, dtype, device, gradient flag or element that
PyTorch contradicts, or a condition that excludes a call which PyTorch completed."""

import json
import random
import re
import tempfile
from collections import defaultdict

from claims import broken, compare, shapec

VERDICTS = ["exact", "open", "wrong", "foreseen", "unforeseen", "no kernel"]
# A missing kernel is no matter of shapes, and no rule tries to foresee it.
NO_KERNEL = re.compile(r"not implemented for|Could not run|not supported|does not support", re.I)
TENSOR_TYPE = re.compile(r"(\w*)\[(.*)\]@([\w:]+)(\+grad)?")
SYMBOL = re.compile(r"\b(?:(c\d+)s|u)\d")


def parse_tensor(text):
    dtype, sizes, device, grad = TENSOR_TYPE.fullmatch(text).groups()
    shape = [int(size) for size in sizes.split(",") if size]
    return {"shape": shape, "dtype": dtype or None, "device": device, "requires_grad": bool(grad)}


class Case:
    """One call's part of a graph, with names that start with `tag`, and what must hold of it."""

    def __init__(self, operator, call, tag, is_symbolic):
        self.name, self.tag, self.is_symbolic = operator["name"], tag, is_symbolic
        self.refusal = call.get("refusal")
        named = zip(operator["parameters"], call["arguments"])
        self.summary = ", ".join(f"{parameter[0]}={value}" for parameter, value in named)
        self.draw = random.Random(self.summary)
        self.inputs = {}  # name: its --input specification
        self.lines = []
        self.sizes = {}  # symbol: its value in PyTorch's run
        self.results = {}  # name: what PyTorch gave, as in shapec's JSON
        self.probes = {}  # name: an integer that PyTorch gave
        for name, result in zip(self.operation(operator, call), call.get("results", [])):
            self.expect(name, result)

    def chance(self, share):
        return self.draw.random() < share

    def node(self, kind, operator, *operands):
        name = f"{self.tag}v{len(self.lines)}"
        self.lines.append(f"%{name} : {kind} = {operator}({', '.join(operands)})")
        return f"%{name}"

    def constant(self, kind, value):
        return self.node(kind, f"prim::Constant[value={value}]")

    def symbol(self, value):
        same = [name for name, size in self.sizes.items() if size == value]
        name = same[0] if same and self.chance(0.5) else f"{self.tag}s{len(self.sizes)}"
        self.sizes[name] = value
        return name

    def input(self, specification):
        name = f"{self.tag}x{len(self.inputs)}"
        self.inputs[name] = specification
        return f"%{name}"

    def tensor(self, written):
        tensor = parse_tensor(written["tensor"])
        if "elements" in written and self.chance(0.5):
            return self.tensor_with_elements(written["elements"], tensor["shape"])
        sizes = [
            self.symbol(size) if self.is_symbolic and self.chance(0.6) else str(size)
            for size in tensor["shape"]
        ]
        return self.input(re.sub(r"\[.*\]", f"[{','.join(sizes)}]", written["tensor"]))

    def tensor_with_elements(self, elements, shape):
        items = self.value(elements, f"{type(elements[0]).__name__}[]", True)
        none, no = self.value(None, "", False), self.value(False, "", False)
        flat = self.node("Tensor", "aten::tensor", items, none, none, no)
        return self.node("Tensor", "aten::view", flat, self.value(shape, "int[]", False))

    def integer(self, value, may_hide):
        if not (self.is_symbolic and may_hide) or value < 0 or self.chance(0.75):
            return self.constant("int", value)
        holder = self.input(f"float32[{self.symbol(value)}]")
        return self.node("int", "aten::size", holder, self.constant("int", 0))

    def value(self, value, kind, may_hide):
        match value:
            case None:
                return self.node("NoneType", "prim::Constant")
            case {"tensor": _}:
                return self.tensor(value)
            case {"device": device}:
                return self.constant("Device", json.dumps(device))
            case list():
                items = [self.value(item, "", may_hide) for item in value]
                return self.node(kind, "prim::ListConstruct", *items)
            case bool():
                return self.constant("bool", int(value))
            case int():
                return self.integer(value, may_hide)
            case float():
                return self.constant("float", repr(value))
        return self.constant("str", json.dumps(value))

    def operation(self, operator, call):
        """Writes the node, and gives the names of its outputs."""
        operands = [
            self.value(value, kind, not is_constant)
            for (_, kind, is_constant), value in zip(operator["parameters"], call["arguments"])
        ]
        names = [f"{self.tag}y{i}" for i in range(len(operator["returns"]))]
        outputs = [f"%{name} : {kind}" for name, kind in zip(names, operator["returns"])]
        self.lines.append(f"{', '.join(outputs)} = {operator['operator']}({', '.join(operands)})")
        return names

    def expect(self, name, result):
        if isinstance(result, list):
            kind = "Tensor" if result and isinstance(result[0], dict) else "int"
            for i, item in enumerate(result[:4]):
                picked = self.node(kind, "aten::__getitem__", f"%{name}", self.constant("int", i))
                self.expect(picked[1:], item)
            self.expect(self.node("int", "aten::len", f"%{name}")[1:], len(result))
        elif isinstance(result, dict):
            self.results[name] = parse_tensor(result["tensor"])
            if "probe" in result:
                self.probe(name, *result["probe"])
        elif result is not None:
            self.probes[name] = result

    def probe(self, name, at, element, least, greatest):
        """Elements and extremes are seen only through the integers taken from them."""
        zero = self.constant("int", 0)
        flat = self.node("Tensor", "aten::flatten", f"%{name}", zero, self.constant("int", -1))
        picks = {
            self.node("Tensor", "aten::select", flat, zero, self.constant("int", at)): element,
            self.node("Tensor", "aten::min", flat): least,
            self.node("Tensor", "aten::max", flat): greatest,
        }
        for tensor, actual in picks.items():
            self.probes[self.node("int", "aten::Int", tensor)[1:]] = actual


def run(command, cases):
    """shapec's exit status, and its report or error, for one graph that holds all the cases."""
    inputs = {name: spec for case in cases for name, spec in case.inputs.items()}
    head = ",\n      ".join(f"%{name} : Tensor" for name in inputs)
    body = "".join(f"  {line}\n" for case in cases for line in case.lines)
    with tempfile.NamedTemporaryFile("w", suffix=".ir") as file:
        file.write(f"graph({head}):\n{body}  return ()\n")
        file.flush()
        return shapec(command, file.name, *(f"--input={name}={inputs[name]}" for name in inputs))


def conditions_by_case(entries):
    """{tag: entries}. Those with a symbol that shapec made are under None."""
    owned = defaultdict(list)
    for entry in entries:
        for tag in {found[1] for found in SYMBOL.finditer(entry["condition"])}:
            owned[tag].append(entry)
    return owned


def judge_completed(cases):
    """Yields (case, verdict, detail). A graph that is refused is halved until one case is left."""
    status, report = run("infer", cases)
    if status and len(cases) > 1:
        yield from judge_completed(cases[: len(cases) // 2])
        yield from judge_completed(cases[len(cases) // 2 :])
    elif status:
        yield cases[0], "wrong", f"exit {status}: {report.strip()}"
    else:
        requires, assumes = (conditions_by_case(report[kind]) for kind in ("requires", "assumes"))
        for case in cases:
            # The other cases' conditions would make judging quadratic.
            own = report | {"requires": requires[case.tag] + requires[None]}
            own["assumes"] = assumes[case.tag]
            wrong, gaps = compare(own, case.sizes, case.results, case.probes)
            if broken(own, "assumes", case.sizes):
                yield case, "open", "assumed away"
            else:
                verdict = "wrong" if wrong else "open" if gaps else "exact"
                yield case, verdict, "; ".join(wrong or gaps)


def judge_refused(case):
    if NO_KERNEL.search(case.refusal):
        return case, "no kernel", case.refusal
    status, report = run("infer", [case])
    is_malformed_call = status == 2 and f'node "{case.tag}y0"' in report
    if status not in (0, 1) and not is_malformed_call:
        return case, "wrong", f"exit {status}: {report.strip()}"
    is_foreseen = status or broken(report, "requires", case.sizes)
    return case, "foreseen" if is_foreseen else "unforeseen", case.refusal


def judge(cases):
    completed = [case for case in cases if case.refusal is None]
    verdicts = list(judge_completed(completed)) if completed else []
    return verdicts + [judge_refused(case) for case in cases if case.refusal is not None]


def describe(case, verdict, detail):
    return f"{verdict} {case.name} {case.tag}: {detail}\n    {case.summary}"
