"""Holds the ATen rules against the installed PyTorch, on seeded random arguments.

Every second case hides sizes and integer arguments behind symbols. Exits with 1 if one is wrong."""

import argparse
import re
import sys
import warnings
from collections import Counter

import torch
import torch.jit._shape_functions
from calls import bound_schemas, exercise, prepare, qualified_name
from cases import VERDICTS, Case, describe, judge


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


def check_operator(operator, options):
    cases = [Case(operator, call, f"c{i}", i % 2 == 1) for i, call in enumerate(operator["calls"])]
    verdicts = judge([case for case in cases if options.refusals or case.refusal is None])
    for entry in [entry for entry in verdicts if entry[1] in options.show][: options.most]:
        print(describe(*entry), flush=True)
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
    parser.add_argument(
        "--refusals",
        action=argparse.BooleanOptionalAction,
        default=True,
        help="also judge the calls that PyTorch refuses, each in a process of its own",
    )
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    prepare()

    bound, core, registry = bound_schemas(), set(core_operators()), set(registry_operators())
    names = [name for name in bound if re.fullmatch(options.pattern, name)]
    operators = exercise(names, options.seed, options.cases)
    counts = {operator["name"]: check_operator(operator, options) for operator in operators}
    total = sum(counts.values(), Counter())
    idle = [name for name, count in counts.items() if not count["exact"] + count["open"]]
    print(f"PyTorch {torch.__version__}: {len(counts)} overloads, {total.total()} cases")
    print(*(f"{verdict}: {total[verdict]}" for verdict in VERDICTS), sep=", ")
    for title, names in {"Core ATen": core, "TorchScript's registry": registry}.items():
        print(f"{title}: {len(names)}, without a rule:", *sorted(names - set(bound)) or ["none"])
    print("never completed:", *idle or ["none"])
    return 1 if total["wrong"] or not counts else 0


if __name__ == "__main__":
    sys.exit(main())
