"""Where a written ONNX model's weights go, and that no file of weights is ever spoiled."""

import os
import resource
import stat

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import numpy_helper

import shapec
from support import parse_model, run, save

GRAPH = """g (float[n, 64] x) => (y) {
    t = Transpose(folded)  a = MatMul(x, t)  y = MatMul(a, kept)  z = Neg(unused) }"""
WEIGHT_BYTES = 64 * 64 * 4
X = {"x": np.ones((2, 64), np.float32)}


def external_model(folder, seed=0, name="model.onnx"):
    model = parse_model(GRAPH)
    numbers = np.random.default_rng(seed)
    for weight in ("unused", "folded", "kept"):
        data = numbers.standard_normal((64, 64), np.float32)
        model.graph.initializer.append(numpy_helper.from_array(data, weight))
    folder.mkdir(parents=True, exist_ok=True)
    onnx.save(model, folder / name, save_as_external_data=True, location=f"{name}.data")
    return folder / name


def result(path):
    return onnxruntime.InferenceSession(path).run(None, X)[0]


def files(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


@pytest.mark.parametrize("command", ["specialize", "simplify"])
def test_dropped_weights_are_left_out(command, tmp_path):
    path = external_model(tmp_path)
    before = files(tmp_path)
    for _ in range(2):  # The second run shares the data of the first.
        run(command, path, "-o", tmp_path / "out.onnx")
    after = files(tmp_path)
    assert after.keys() - before.keys() == {"out.onnx", "out.onnx.data"}
    assert before.items() <= after.items()
    assert len(after["out.onnx.data"]) == 2 * WEIGHT_BYTES
    np.testing.assert_allclose(result(tmp_path / "out.onnx"), result(path), rtol=1e-4)


def test_no_data_file_is_overwritten(tmp_path):
    path, other = external_model(tmp_path), external_model(tmp_path / "other", seed=1)
    expected, data = result(path), files(tmp_path)["model.onnx.data"]
    run("simplify", path, "-o", path)
    assert files(tmp_path)["model.onnx.data"] == data
    np.testing.assert_allclose(result(path), expected, rtol=1e-4)

    path.rename(tmp_path / "first.onnx")
    run("simplify", other, "-o", path)
    np.testing.assert_allclose(result(tmp_path / "first.onnx"), expected, rtol=1e-4)
    np.testing.assert_allclose(result(path), result(other), rtol=1e-4)


@pytest.mark.parametrize("command", ["infer", "simplify"])
def test_private_weights_stay_private(command, tmp_path):
    path = external_model(tmp_path / "a")
    (path.parent / "model.onnx.data").chmod(0o600)
    run(command, path, "-o", tmp_path / "out.onnx")
    (copy,) = tmp_path.glob("*.data")
    assert stat.S_IMODE(copy.stat().st_mode) == 0o600


@pytest.mark.parametrize("command", ["infer", "simplify"])
@pytest.mark.parametrize("output", ["model.onnx", "beside.onnx"])
def test_a_download_cache(command, output, tmp_path):
    """The model and its data are links to files that other snapshots share."""
    path = external_model(tmp_path / "snapshot")
    expected = result(path)
    (tmp_path / "blobs").mkdir()
    for index, name in enumerate(files(path.parent)):
        (path.parent / name).rename(tmp_path / "blobs" / str(index))
        (path.parent / name).symlink_to(f"../blobs/{index}")
    blobs = files(tmp_path / "blobs")
    run(command, path, "-o", path.parent / output)
    assert files(tmp_path / "blobs") == blobs
    np.testing.assert_allclose(result(path.parent / output), expected, rtol=1e-4)


def test_the_working_directory_may_change(tmp_path, monkeypatch):
    path = external_model(tmp_path / "a")
    monkeypatch.chdir(path.parent)
    analysis = shapec.infer("model.onnx")
    monkeypatch.chdir(tmp_path)
    analysis.save("out.onnx")
    assert (result(tmp_path / "out.onnx") == result(path)).all()


@pytest.mark.parametrize("command", ["infer", "specialize", "simplify"])
def test_truncated_data_is_named(command, tmp_path):
    path = external_model(tmp_path / "a")
    os.truncate(path.parent / "model.onnx.data", 3 * WEIGHT_BYTES - 1)
    message = run(command, path, "-o", tmp_path / "out.onnx", status=2).stderr
    assert all(word in message for word in ('"kept"', "model.onnx.data", "truncated"))
    assert not files(tmp_path)


def test_weights_that_share_their_bytes_go_on_sharing_them(tmp_path):
    path = external_model(tmp_path)
    model = onnx.load(path, load_external_data=False)
    _, folded, kept = model.graph.initializer
    kept.external_data[1].value = folded.external_data[1].value
    run("specialize", save(model, path), "-o", tmp_path / "out.onnx")
    assert (tmp_path / "out.onnx.data").stat().st_size == WEIGHT_BYTES
    assert (result(tmp_path / "out.onnx") == result(path)).all()


@pytest.mark.release_only
def test_weights_are_streamed(tmp_path):
    """256 MB of weights are folded within 128 MB of heap."""
    count, side = 16, 2048
    body = " ".join(f"t{i} = Neg(w{i})  x{i + 1} = MatMul(x{i}, t{i})" for i in range(count))
    model = parse_model(f"g (float[n, {side}] x0) => (x{count}) {{ {body} }}")
    with open(tmp_path / "w.bin", "wb") as data:
        for i in range(count):
            weight = model.graph.initializer.add(name=f"w{i}", dims=[side, side], data_type=1)
            weight.data_location = onnx.TensorProto.EXTERNAL
            weight.external_data.add(key="location", value="w.bin")
            weight.external_data.add(key="offset", value=str(data.tell()))
            data.write(np.float32(i + 1).tobytes())
            data.seek(4 * side * side - 4, os.SEEK_CUR)
        data.truncate()

    def limit_heap():
        resource.setrlimit(resource.RLIMIT_DATA, (128 << 20, 128 << 20))

    path = save(model, tmp_path / "in.onnx")
    run("simplify", path, "-o", tmp_path / "out.onnx", preexec_fn=limit_heap)
    firsts = np.memmap(tmp_path / "out.onnx.data", np.float32, "r")[:: side * side]
    assert sorted(firsts) == list(range(-count, 0))
    (tmp_path / "out.onnx.data").unlink()
