"""Holds the ATen rules against the installed PyTorch, on seeded random arguments.

Every second case hides sizes and integer arguments behind symbols. A case is wrong if shapec
states a shape, dtype, device, gradient flag or element that PyTorch contradicts, or a condition
that excludes a call which PyTorch completes. Exits with 1 if any is."""

import argparse
import multiprocessing
import os
import re
import sys
import tempfile
import warnings
from collections import Counter

import torch
import torch.jit._shape_functions
import torchvision  # noqa: F401 - It registers operators.
from cases import make_case
from claims import broken, compare, shapec

VERDICTS = ["exact", "open", "wrong", "foreseen", "unforeseen", "no kernel"]
# A missing kernel or a bad value is no matter of shapes, and no rule tries to foresee it.
NO_KERNEL = re.compile(r"not implemented for|Could not run|not supported|does not support", re.I)


def infer(cases):
    """shapec's exit status, and its report or error, for one graph that holds all the cases."""
    inputs = {name: entry for case in cases for name, entry in case.inputs.items()}
    head = ",\n      ".join(f"%{name} : {kind}" for name, (kind, _) in inputs.items())
    body = "".join(f"  {line}\n" for case in cases for line in case.lines)
    with tempfile.NamedTemporaryFile("w", suffix=".ir") as file:
        file.write(f"graph({head}):\n{body}  return ()\n")
        file.flush()
        options = [f"--input={name}={spec}" for name, (_, spec) in inputs.items()]
        return shapec("infer", file.name, *options)


def judge_completed(cases):
    """Yields (case, verdict, detail). A graph that is refused is halved until one case is left."""
    status, report = infer(cases)
    if status and len(cases) > 1:
        yield from judge_completed(cases[: len(cases) // 2])
        yield from judge_completed(cases[len(cases) // 2 :])
    elif status:
        yield cases[0], "wrong", f"exit {status}: {report.strip()}"
    else:
        for case in cases:
            wrong, gaps = compare(report, case.sizes, case.results, case.probes)
            if broken(report, "assumes", case.sizes):
                yield case, "open", "assumed away"
            else:
                yield (
                    case,
                    "wrong" if wrong else "open" if gaps else "exact",
                    "; ".join(wrong or gaps),
                )


def judge_refused(case):
    if NO_KERNEL.search(case.refusal):
        return case, "no kernel", case.refusal
    status, report = infer([case])
    is_malformed_call = status == 2 and f'node "{case.tag}y0"' in report
    if status not in (0, 1) and not is_malformed_call:
        return case, "wrong", f"exit {status}: {report.strip()}"
    is_foreseen = status or broken(report, "requires", case.sizes)
    return case, "foreseen" if is_foreseen else "unforeseen", case.refusal


def make_cases(schema, name, options):
    """In a child process, since PyTorch crashes on some arguments. Such a case is skipped."""

    def work(first, pipe):
        os.dup2(os.open(os.devnull, os.O_WRONLY), 2)  # Kernels print their warnings.
        for number in range(first, options.cases):
            case = make_case(schema, name, options.seed, number)
            case.draw = None
            pipe.send(case)

    cases, number = [], 0
    while number < options.cases:
        reader, writer = multiprocessing.Pipe(duplex=False)
        child = multiprocessing.get_context("fork").Process(target=work, args=(number, writer))
        child.start()
        writer.close()
        try:
            while number < options.cases and reader.poll(10):
                cases.append(reader.recv())
                number += 1
        except EOFError:
            pass
        number += 1
        child.kill()
        child.join()
    return cases


def qualified_name(schema):
    return f"{schema.name}.{schema.overload_name}".rstrip(".").removeprefix("aten::")


def bound_schemas():
    """{"add.Tensor": schema} for the operators that have a rule, and that PyTorch has."""
    domains = shapec("rules")[1]["operators"]
    bound = {
        f"{domain}::{name}".removeprefix("aten::") for domain in domains for name in domains[domain]
    }
    schemas = {}
    for schema in torch._C._jit_get_all_schemas():
        name = qualified_name(schema)
        if name in bound and "Tensor" in str(schema):
            schemas[name] = schema
    return dict(sorted(schemas.items()))


def core_operators():
    """The names of the overloads that PyTorch tags as Core ATen."""
    for schema in torch._C._jit_get_all_schemas():
        if schema.name.startswith("aten::") and torch.Tag.core in tags(schema):
            yield qualified_name(schema)


def registry_operators():
    """Those that TorchScript has shape functions for. It knows them by name and signature."""
    functions = torch.jit._shape_functions
    for text in [*functions.shape_compute_graph_mapping, *functions.bounded_compute_graph_mapping]:
        name = text.partition("(")[0].removeprefix("aten::")
        yield {"dequantize": "dequantize.self"}.get(name, name)


def tags(schema):
    return torch._C._get_operation_overload(schema.name, schema.overload_name)[2]


def check_operator(name, schema, options):
    cases = make_cases(schema, name, options)
    completed = [case for case in cases if case.refusal is None]
    verdicts = list(judge_completed(completed)) if completed else []
    verdicts += [judge_refused(case) for case in cases if case.refusal is not None]
    shown = [entry for entry in verdicts if entry[1] in options.show]
    for case, verdict, detail in shown[: options.most]:
        print(f"{verdict} {name} {case.tag}: {detail}\n    {case.summary}", flush=True)
    return Counter(verdict for _, verdict, _ in verdicts)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "pattern", nargs="?", default=".*", help="operators, such as 'conv.*|add.Tensor'"
    )
    parser.add_argument("--cases", type=int, default=60, help="for each overload")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--show", nargs="*", default=["wrong"], choices=VERDICTS)
    parser.add_argument("--most", type=int, default=3, help="cases to show for each overload")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    torch.set_num_threads(1)
    torch.ones(1, device="meta") + torch.ones(1, device="meta")  # Imports once what children need.

    bound, core, registry = bound_schemas(), set(core_operators()), set(registry_operators())
    schemas = {name: s for name, s in bound.items() if re.fullmatch(options.pattern, name)}
    counts = {name: check_operator(name, schema, options) for name, schema in schemas.items()}
    total = sum(counts.values(), Counter())
    idle = [name for name, count in counts.items() if not count["exact"] + count["open"]]
    print(f"PyTorch {torch.__version__}: {len(schemas)} overloads, {total.total()} cases")
    print(*(f"{verdict}: {total[verdict]}" for verdict in VERDICTS), sep=", ")
    for title, names in {"Core ATen": core, "TorchScript's registry": registry}.items():
        print(f"{title}: {len(names)}, without a rule:", *sorted(names - set(bound)) or ["none"])
    print("never completed:", *idle or ["none"])
    return 1 if total["wrong"] or not schemas else 0


if __name__ == "__main__":
    sys.exit(main())
