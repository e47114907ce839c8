"""An output file appears whole or not at all, whatever happens while it is written."""

import os
import resource
import signal
import subprocess
from pathlib import Path

import numpy as np
import onnx
import pytest

from support import SHAPEC, node_model, run, save

COMMANDS = ["infer", "specialize", "report"]
ROOM = 4096


@pytest.fixture
def model(workdir):
    return save(node_model("MatMul", "[n, 64]", np.ones((64, 1024), np.float32)), "m.onnx")


def files():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def room_for_little(handling):
    """Stops a write at a certain byte: with an error, as a full disk does, or with a signal."""

    def limit():
        signal.signal(signal.SIGXFSZ, handling)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_FSIZE, (ROOM, ROOM))

    return limit


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.parametrize("output", ["new", "old"])
def test_a_full_disk_changes_nothing(model, command, output):
    Path("old").write_text("kept")
    before = files()
    done = run(command, model, "-o", output, status=2, preexec_fn=room_for_little(signal.SIG_IGN))
    assert done.stderr.startswith(f"error: {output}: cannot write") and not done.stdout
    assert files() == before


@pytest.mark.parametrize(
    ("command", "output"), [("infer", "m.onnx"), ("specialize", "new"), ("report", "old")]
)
def test_a_kill_during_the_write_changes_nothing(model, command, output):
    Path("old").write_text("kept")
    before = files()
    words = [SHAPEC, command, model, "-o", output]
    done = subprocess.run(words, preexec_fn=room_for_little(signal.SIG_DFL), check=False)
    assert done.returncode == -signal.SIGXFSZ
    assert files() == before


def test_a_full_disk_takes_back_copies_of_external_data(model):
    proto = onnx.load(model)
    proto.graph.initializer[0].raw_data = b"1234"
    proto.doc_string = "x" * ROOM
    onnx.save(proto, model, save_as_external_data=True, location="w.bin", size_threshold=0)
    os.mkdir("other")
    before = files()
    run("infer", model, "-o", "other/m.onnx", status=2, preexec_fn=room_for_little(signal.SIG_IGN))
    assert files() == before


@pytest.mark.parametrize("command", ["infer", "specialize"])
@pytest.mark.parametrize("output", ["m.onnx", "./m.onnx", "link"])
def test_the_output_may_be_the_input(model, command, output):
    Path("link").symlink_to(model)
    model.chmod(0o640)
    run(command, model, "-o", "expected.onnx")
    run(command, model, "-o", output)
    assert model.read_bytes() == Path("expected.onnx").read_bytes()
    assert Path("link").is_symlink() and model.stat().st_mode & 0o777 == 0o640


@pytest.mark.parametrize("output", ["./m.onnx", "link"])
def test_a_report_never_replaces_its_model(model, output):
    Path("link").symlink_to(model)
    before = files()
    assert "replace the model" in run("report", model, "-o", output, status=2).stderr
    assert files() == before


@pytest.mark.parametrize("command", COMMANDS)
def test_a_folder_is_no_output(model, command):
    os.mkdir("folder")
    assert "folder: cannot write" in run(command, model, "-o", "folder", status=2).stderr


@pytest.mark.parametrize("command", COMMANDS)
def test_no_output_replaces_a_rule_file(model, command):
    Path("mine.shape").write_text("")
    done = run(command, model, "--rules", "mine.shape", "-o", "mine.shape", status=2)
    assert "is a rule file" in done.stderr and not Path("mine.shape").read_text()


def test_writing_in_a_download_cache_leaves_the_shared_file(model):
    os.mkdir("snapshot")
    Path("snapshot/model.onnx").symlink_to(model.resolve())
    original = model.read_bytes()
    run("infer", "snapshot/model.onnx", "-o", "snapshot/model.onnx")
    assert model.read_bytes() == original != Path("snapshot/model.onnx").read_bytes()


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.parametrize("output", ["-", "/dev/stdout"])
@pytest.mark.parametrize("is_pipe", [True, False])
def test_standard_output_holds_the_file_alone(model, command, output, is_pipe):
    summary = run(command, model, "-o", "expected").stdout
    with open("redirected", "wb") as file:
        words = [SHAPEC, command, model, "-o", output]
        stdout = subprocess.PIPE if is_pipe else file
        done = subprocess.run(words, stdout=stdout, stderr=subprocess.PIPE, check=True)
    assert (done.stdout or Path("redirected").read_bytes()) == Path("expected").read_bytes()
    assert done.stderr.decode() == summary


def test_a_dash_reads_standard_input(model):
    with open(model, "rb") as file:
        assert (
            run("infer", "-", "--json", stdin=file).stdout == run("infer", model, "--json").stdout
        )


def test_json_and_a_model_cannot_share_standard_output(model):
    assert "cannot both" in run("infer", model, "-o", "-", "--json", status=2).stderr


@pytest.mark.parametrize("name", ["model.pb", "model.pt2", "model.ir", "model"])
def test_a_valid_model_opens_under_any_name(model, name):
    Path(name).write_bytes(model.read_bytes())
    assert run("infer", name, "--json").stdout == run("infer", model, "--json").stdout


def test_a_model_that_shrinks_is_an_error(model):
    proto = node_model("MatMul", "[n, 64]", np.ones((64, 8192), np.float32))
    save(proto, model)
    words = [SHAPEC, "infer", model, "-o", "-"]
    with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.read(1)  # It now waits for us, with most of the weight still to write.
        os.truncate(model, 0)
        errors = process.communicate()[1].decode()
    assert process.returncode == 2 and "m.onnx: the file changed while" in errors
