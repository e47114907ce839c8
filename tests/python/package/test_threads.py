"""CI also runs these under ThreadSanitizer. They use no other native package while threads run."""

import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import shapec
from support import parse_model


def chain(symbol, length):
    steps = " ".join(f"v{i + 1} = Concat <axis = 0> (v{i}, v0)" for i in range(length))
    text = f"g (float[{symbol}] v0) => (y) {{ {steps} y = Relu(v{length}) }}"
    return parse_model(text).SerializeToString()


def in_threads(work, arguments):
    start = threading.Barrier(len(arguments))

    def repeat(argument):
        start.wait()
        return {work(argument) for _ in range(20)}

    with ThreadPoolExecutor(len(arguments)) as pool:
        return list(pool.map(repeat, arguments))


def test_two_threads_analyse_two_models():
    def work(data):
        return shapec.infer(shapec.onnx.infer_shapes(data)).outputs[0].text

    results = in_threads(work, [chain("a", 500), chain("b", 700)])
    assert results == [{"float32[501*a]"}, {"float32[701*b]"}]


def test_two_threads_load_the_rule_library():
    graph = b"graph(%x : Tensor):\n  %y : Tensor = aten::t(%x)\n  return (%y)\n"

    def work(rows):
        return str(shapec.infer(graph, inputs={"x": f"float32[{rows}, 3]"}).outputs[0].shape)

    assert in_threads(work, ["a", "b"]) == [{"(3, a)"}, {"(3, b)"}]


def test_two_threads_share_one_analysis():
    analysis = shapec.infer(chain("a", 500))
    expected = analysis.to_dict()

    def work(factor):
        size = analysis.values["y"].shape[0] * factor
        return str(size), analysis.to_dict() == expected

    assert in_threads(work, [2, 3]) == [{("1002*a", True)}, {("1503*a", True)}]


def test_other_threads_run_while_the_core_works():
    data = chain("a", 2000)
    go, ran = threading.Event(), threading.Event()
    other = threading.Thread(target=lambda: go.wait() and ran.set())
    other.start()
    usual = sys.getswitchinterval()
    sys.setswitchinterval(1000)  # Now only a call that releases the GIL lets the other one run.
    try:
        go.set()
        did_run = any(shapec.infer(data) and ran.is_set() for _ in range(1000))
    finally:
        sys.setswitchinterval(usual)
    other.join()
    assert did_run
