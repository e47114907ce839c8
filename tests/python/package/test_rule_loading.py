from concurrent.futures import ThreadPoolExecutor

import pytest

import shapec
from support import node_model

RULE = """
@onnx("acme::Grow(Tensor x) -> Tensor")
def _(x: list[int]):
    return [{} * x[0]]
"""
MODEL = node_model("Grow", "[n]", domain="acme")


@pytest.fixture(autouse=True)
def forget_loaded_rules(monkeypatch, workdir):
    monkeypatch.setattr(shapec._context, "_loaded", [])


def write_rule(folder, factor, name="grow.shape"):
    (folder / name).write_text(RULE.format(factor))
    return folder / name


def shape(**options):
    return shapec.infer(MODEL, **options).outputs[0].shape


def test_the_keyword_serves_one_call(workdir):
    assert shape(rules=write_rule(workdir, 2)) == ("2*n",)
    assert shape() is None
    assert shape(rules=str(write_rule(workdir, 3))) == ("3*n",)
    assert shape(rules=["grow.shape", write_rule(workdir, 4, "later.shape")]) == ("4*n",)


def test_loaded_rules_reach_other_threads_and_the_drop_ins(workdir):
    shapec.load_rules(text=RULE.format(2))
    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(shape).result() == ("2*n",)
    shapec.load_rules(write_rule(workdir, 3))
    (output,) = shapec.onnx.infer_shapes(MODEL).graph.output
    assert output.type.tensor_type.shape.dim[0].dim_param == "3*n"


def test_bad_rules_change_nothing(workdir):
    with pytest.raises(shapec.MalformedError, match=r"(?s)grow.shape:4.*absent"):
        shapec.load_rules(write_rule(workdir, "absent"))
    with pytest.raises(shapec.FileError, match="absent.shape: No such file"):
        shape(rules="absent.shape")
    for arguments in ({}, {"path": 3}, {"text": b""}, {"path": "grow.shape", "text": ""}):
        with pytest.raises(TypeError):
            shapec.load_rules(**arguments)
    assert shape() is None
