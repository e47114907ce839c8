"""The package beside signals, forks and files that change."""

import os
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest
from onnx import TensorProto, helper

import shapec
from support import save


def chain(length, name="x"):
    """Each node has a shape of its own, so the analysis takes a while."""
    names = [name, *(f"v{i}" for i in range(length))]
    nodes = [
        helper.make_node("Concat", [names[i], name], [names[i + 1]], axis=0) for i in range(length)
    ]
    source = helper.make_tensor_value_info(name, TensorProto.FLOAT, ["n"])
    result = helper.make_tensor_value_info(names[-1], TensorProto.FLOAT, None)
    return helper.make_model(helper.make_graph(nodes, "g", [source], [result]))


def run_script(text):
    folder = str(Path(shapec.__file__).parents[1])
    words = [sys.executable, "-c", "import os, shapec\n" + textwrap.dedent(text)]
    environment = {**os.environ, "PYTHONPATH": folder}
    return subprocess.run(
        words, env=environment, capture_output=True, text=True, timeout=120, check=True
    ).stdout


def test_a_file_that_shrinks_in_mid_call_raises(workdir):
    save(chain(2000), "m.onnx")
    # The private call stands for a truncation that comes just after the package has looked.
    script = """
        source = shapec._source.Source("m.onnx", {})
        os.truncate("m.onnx", 0)
        for _ in range(2):
            try:
                analysis = shapec._core.analyze(source.handle, source.options)
                shapec._core.analysis_view(analysis, shapec._core.VIEW_JSON)
            except shapec.FileError as error:
                print(error)
    """
    assert run_script(script).count("m.onnx: the file changed while it was being read") == 2


def test_a_signal_ends_a_call_early(workdir):
    """The signal comes while the model is read from a pipe, so the call has certainly begun."""
    save(chain(2000), "m.onnx")
    os.mkfifo("pipe")
    script = """
        import signal, threading, time
        signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job ignores it.
        def feed():
            with open("pipe", "wb") as pipe:
                os.kill(os.getpid(), signal.SIGINT)
                time.sleep(0.1)
                try:
                    for _ in range(2000):
                        pipe.write(bytes(1 << 16))
                except BrokenPipeError:
                    print("stopped early", flush=True)
                    os._exit(0)
        threading.Thread(target=feed).start()
        try:
            shapec.infer("pipe")
        except KeyboardInterrupt:
            pass
    """
    assert run_script(script) == "stopped early\n"


@pytest.mark.release_only
def test_a_forked_child_can_use_what_another_thread_was_using(workdir):
    save(chain(3000), "m.onnx")
    script = """
        import signal, threading
        analysis = shapec.infer("m.onnx")
        def work():
            while True:
                analysis.to_dict()
        threading.Thread(target=work, daemon=True).start()
        for _ in range(5):
            if not (child := os.fork()):
                signal.alarm(30)
                os._exit(len(analysis.to_dict()["values"]) != 3001)
            print(os.waitpid(child, 0)[1], flush=True)
        os._exit(0)
    """
    assert run_script(script).split() == ["0"] * 5


def test_repr_shows_control_characters_as_text():
    model = chain(1, "x\x1b[2J")
    model.graph.input[0].type.tensor_type.shape.dim[0].dim_param = "n\x1b[2J"
    analysis = shapec.infer(model)
    value = analysis.values["x\x1b[2J"]
    for shown in (analysis, analysis.values, analysis.symbols, value, value.shape):
        assert "\x1b" not in repr(shown)
