"""Records what the installed PyTorch does, so that the tests can replay it without PyTorch.

Run it again after adding an ATen rule, a program or an architecture."""

import argparse
import io
import re
import tempfile
import warnings
from pathlib import Path

import recordings
import torch
from architectures import ARCHITECTURES
from calls import bound_schemas, exercise, prepare
from cases import NO_KERNEL
from check_models import free_axes, make_inputs, trial_of
from programs import check_exports, check_scripts, exports, generated, scripts

COMPLETED, REFUSED = 4, 1  # Calls kept for each overload.
RUNS = 3  # Kept for each graph.
RANDOM_PROGRAMS = 40
GRAPH_FORMS = {"state_space": "script", "experts": "core", "shuffle_net": "trace"} | dict.fromkeys(
    ("conformer", "diffusion", "recommender"), "export"
)
TOO_LARGE = ("video",)  # Its weights would take 130 MB in each test run.


def completed(operator):
    return [call for call in operator["calls"] if "results" in call]


def refused(operator):
    calls = [call for call in operator["calls"] if "refusal" in call]
    return [call for call in calls if not NO_KERNEL.search(call["refusal"])]


def calls(folder):
    prepare()
    operators = {each["name"]: each for each in exercise(list(bound_schemas()), 0, 10)}
    choosy = [name for name, operator in operators.items() if len(completed(operator)) < 2]
    operators |= {each["name"]: each for each in exercise(choosy, 0, 150)}
    return [
        operator | {"calls": completed(operator)[:COMPLETED] + refused(operator)[:REFUSED]}
        for operator in operators.values()
    ]


def scripted(folder):
    programs = [*scripts.PROGRAMS]
    programs += [
        (f"random{i}", generated.source(i), generated.CASES) for i in range(RANDOM_PROGRAMS)
    ]
    return [
        trial.written(RUNS)
        for name, program, cases in programs
        for trial, _ in check_scripts.trials(program, cases, folder / f"{name}.ir")
        if trial.runs
    ]


def exported(folder):
    return [
        trial.written(RUNS)
        for name, program, examples in exports.PROGRAMS
        for trial, _ in check_exports.trials(program, examples, folder / f"{name}.pt2")
    ]


def architectures(folder):
    return [trial_of(name, form, folder)[0].written(RUNS) for name, form in GRAPH_FORMS.items()]


def onnx_model(name, architecture):
    """Without the elements of its weights, on which no shape depends."""
    import onnx

    torch.manual_seed(0)
    axes = {f"input{i}": free for i, free in enumerate(free_axes(architecture))}
    file = io.BytesIO()
    torch.onnx.export(
        architecture.build().eval(),
        make_inputs(architecture, architecture.runs[0]),
        file,
        input_names=list(axes),
        dynamic_axes=axes,
        opset_version=18,
        dynamo=False,
    )
    model = onnx.load_from_string(file.getvalue())
    for weight in model.graph.initializer:
        if weight.data_type == onnx.TensorProto.FLOAT:
            weight.ClearField("raw_data")
    text = model.SerializeToString().decode("latin-1")
    return {"name": name, "model": text, "runs": architecture.runs}


def onnx(folder):
    models = []
    for name, architecture in ARCHITECTURES.items():
        try:
            if name not in TOO_LARGE and not architecture.depends_on_data:
                models.append(onnx_model(name, architecture))
        except RuntimeError as error:
            print(f"PyTorch cannot export {name} to ONNX: {str(error)[:100]}")
    return models


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pattern", nargs="?", default=".*", help="recordings, such as 'calls|onnx'")
    pattern = parser.parse_args().pattern
    warnings.simplefilter("ignore")
    torch.set_num_threads(1)
    for make in (calls, scripted, exported, architectures, onnx):
        if re.fullmatch(pattern, make.__name__):
            with tempfile.TemporaryDirectory() as folder:
                recordings.save(make.__name__, make(Path(folder)))
            print(f"Recorded {make.__name__} with PyTorch {torch.__version__}", flush=True)


if __name__ == "__main__":
    main()
