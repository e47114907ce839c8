"""`shapec cost`."""

import pytest

from support import CHAIN, FUNCTIONS, grid, parse_model, run, run_json

ATTENTION = """
g (float[batch, seq, 4] x) => (y) <float[4, 4] w = {0,0,0,0, 0,0,0,0, 0,0,0,0, 0,0,0,0}> {
    ["/net/project/MatMul"] q = MatMul(x, w)
    ["/net/attend/Transpose"] k = Transpose <perm = [0, 2, 1]> (x)
    ["/net/attend/MatMul"] scores = MatMul(q, k)
    ["/net/attend/Softmax"] weights = Softmax(scores)
    ["/net/attend/MatMul_1"] y = MatMul(weights, x)
}"""


def cost(text, *dims, status=0, options=()):
    words = [word for dim in dims for word in ("--dim", dim)]
    model = parse_model(text, domains=["acme", "local"])
    return run_json("cost", model, *words, *options, status=status)


def value(formula, **sizes):
    return eval(str(formula), FUNCTIONS, sizes)


def test_totals_are_formulas():
    found = cost(ATTENTION)
    assert value(found["macs"], batch=2, seq=10) == 2 * 10 * 16 + 2 * (2 * 10 * 10 * 4)
    assert value(found["arithmetic"], batch=2, seq=10) == 5 * 200
    assert (found["parameters"], found["weight_bytes"], found["complete"]) == (16, 64, True)
    assert found["growth"] == {"macs": "batch*seq*seq", "peak_bytes": "batch*seq*seq"}
    assert [(node["output"], node["macs"]) for node in found["nodes"][:2]] == [
        ("q", "16*batch*seq"),
        ("k", 0),
    ]


def test_pinned_sizes_give_numbers_with_units():
    shown = run("cost", parse_model(ATTENTION), "--dim", "batch=2", "--dim", "seq=1000").stdout
    words = " ".join(shown.split())
    assert "multiply-accumulates 16.03 M 16,032,000" in words
    assert "peak 15.3 MiB 16,000,000" in words
    assert "net.attend" in words and "99.8%" in words


def test_ranges_give_limits():
    shown = run("cost", parse_model(ATTENTION), "--dim", "batch=..2", "--dim", "seq=..1000").stdout
    assert "up to 16.03 M" in shown and "grows as batch*seq*seq" in shown


def test_shares_add_up():
    found = cost(ATTENTION, "batch=1", "seq=8")
    assert [(share["module"], share["macs"]) for share in found["modules"]] == [
        ("net.attend", 512),
        ("net.project", 128),
    ]
    assert (found["operators"][0]["operator"], found["operators"][0]["count"]) == ("MatMul", 3)
    for split in ("nodes", "operators", "modules"):
        for count in ("macs", "arithmetic", "moved_bytes"):
            assert sum(share[count] for share in found[split]) == found[count]


def test_bytes_moved():
    text = """
    g (float[1000, 8] table, int64[n] ids) => (y) {
        rows = Gather(table, ids)
        flat = Flatten <axis = 0> (rows)
        y = Add(flat, flat)
    }"""
    assert [node["moved_bytes"] for node in cost(text)["nodes"]] == ["64*n", 0, "96*n"]


@pytest.mark.parametrize("text", [ATTENTION, CHAIN])
def test_the_peak_is_that_of_bound(text):
    found = cost(text)
    for sizes in grid(**{name: [0, 1, 3, 50] for name in found["symbols"]}):
        dims = [word for item in sizes.items() for word in ("--dim", "{}={}".format(*item))]
        planned = run_json("bound", parse_model(text), "--align", "1", *dims)
        assert value(found["peak_bytes"], **sizes) == planned["peak_bytes"]


def test_only_moments_that_can_be_largest_remain():
    assert cost(CHAIN)["peak_bytes"] == "256*n"
    assert len(cost(ATTENTION)["peak_moments"]) == 2
    assert len(cost(ATTENTION, "seq=100..")["peak_moments"]) == 1


def test_a_branch_gives_a_select():
    found = cost("""
    g (float[n, n] x, bool twice) => (y) {
        y = If (twice) <
            then_branch = t () => (b) { a = MatMul(x, x) b = MatMul(a, x) },
            else_branch = e () => (c) { c = MatMul(x, x) }>
    }""")
    assert [value(found["macs"], n=3, twice=flag) for flag in (0, 1)] == [27, 54]


LOOP = """
g (float[n, 4] x, float[4, 4] w, int64 trips) => (y) {{
    y = Loop <body = b (int64 i, bool c, v) => (bool more, next) {{
        more = Identity(c)
        product = MatMul(v, w)
        next = {}
    }}> (trips, , x)
}}"""


@pytest.mark.parametrize("trips", [0, 1, 5, 100])
def test_a_loop_multiplies_by_its_trips(trips):
    steady = LOOP.format("Identity(product)")
    assert value(cost(steady)["macs"], n=3, trips=trips) == 48 * trips
    assert cost(steady, "n=3", f"trips={trips}")["macs"] == 48 * trips
    growing = LOOP.format("Concat <axis = 0> (product, x)")
    assert value(cost(growing)["macs"], n=3, trips=trips) == 48 * sum(range(trips + 1))


def test_trips_that_depend_on_data():
    found = cost("""
    g (float[4, 4] x, bool start) => (y) <int64 most = {100}> {
        [search] y = Loop <body = b (int64 i, bool c, v) => (bool more, next) {
            next = MatMul(v, x)
            top = ReduceMax <keepdims = 0> (next)
            more = Cast <to = 9> (top)
        }> (most, start, x)
    }""")
    (trips,) = found["symbols"].keys() - {"start"}
    assert (found["symbols"][trips]["max"], found["symbols"][trips]["node"]) == (100, "search")
    assert value(found["macs"], start=1, **{trips: 7}) == 7 * 64


def test_scans_and_functions():
    scan = """
    g (float[2, 2] state, float[steps, 2, 2] x) => (y) {
        y = Scan <num_scan_inputs = 1, body = b (s, v) => (next) { next = MatMul(s, v) }> (state, x)
    }"""
    assert cost(scan)["macs"] == "8*steps"
    calls = """
    g (float[n, n] x) => (y) { a = local.Square(x) y = local.Square(a) }
    <domain: "local", opset_import: ["": 21]>
    Square (v) => (w) { w = MatMul(v, v) }"""
    assert [node["macs"] for node in cost(calls)["nodes"]] == ["n*n*n"] * 2


def test_the_cache_of_a_decoder():
    found = cost("""
    g (float16[batch, 2, past, 8] k, float16[batch, 2, past, 8] v, float16[batch, 2, seq, 8] x)
    => (keys, values) {
        keys = Concat <axis = 2> (k, x)
        values = Concat <axis = 2> (v, x)
    }""")
    assert found["cache_bytes_per_token"] == "64*batch"
    assert cost(ATTENTION)["cache_bytes_per_token"] is None


def test_unknown_work_is_listed():
    text = "g (float[n, n] x) => (y) { a = MatMul(x, x) [odd] y = acme.Mystery(a) }"
    found = cost(text)
    assert [node["macs"] for node in found["nodes"]] == ["n*n*n", None]
    assert (found["complete"], found["uncounted"][0]["node"], found["unsized"]) == (
        False,
        "odd",
        ["y"],
    )
    done = run("cost", parse_model(text, domains=["acme"]))
    assert "Work, at least" in done.stdout and "leave out 1 node" in done.stderr
    cost(text, status=1, options=["--strict"])


@pytest.mark.parametrize("size", [2**21 - 1, 2**22, 2**31, 2**40])
def test_counts_never_wrap(size):
    model = parse_model("g (float[n, n] x) => (y) { y = MatMul(x, x) }")
    done = run("cost", model, "--dim", f"n={size}", status=0 if size**3 < 2**63 else 3)
    assert f"{size**3:,}" in done.stdout or "64 bits" in done.stderr


def test_a_fast_transform():
    text = "g (float[n, 1024, 1] x) => (y) { y = DFT(x) }"
    assert cost(text)["arithmetic"] == f"{5 * 1024 * 10}*n"
