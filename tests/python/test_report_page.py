"""`shapec report`, and its page in a real browser."""

import html
import json
import math
import random
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from onnx import helper

from support import evaluate, make_model, parse_model, run, run_json

pytestmark = pytest.mark.release_only

BROWSER = shutil.which("chromium", path="/usr/bin") or shutil.which("google-chrome")
needs_browser = pytest.mark.skipif(not BROWSER, reason="Chromium is not installed")

MODEL = """
g (float[batch, seq] x) => (y, found, lost) <int64[2] pairs = {-1, 6}> {
    doubled = Concat <axis = 0> (x, x)
    [pair] y = Reshape(x, pairs)
    found = NonZero(doubled)
    [odd] lost = acme.Mystery(y)
}
"""
HOSTILE = "</script><b id=injected><!--<script>{{data}}"

DRIVER = """
<script>
const text = (selector) => document.querySelector(selector).textContent;
const rows = (id) => [...document.getElementById(id).rows].map(
    (row) => [...row.cells].map((cell) => cell.textContent));
function type(selector, value) {
  const field = document.querySelector(selector);
  field.value = value;
  field.dispatchEvent(new Event("input"));
}
const seen = {};
try { %s } catch (error) { seen.error = error.stack; }
document.documentElement.dataset.seen = JSON.stringify(seen);
</script>
"""


def browse(model, steps):
    """Opens the model's report, runs JavaScript in it, and gives what that put in `seen`."""
    run("report", model, "-o", "report.html")
    page = Path("report.html").resolve()
    page.write_text(page.read_text() + DRIVER % steps)
    flags = ["--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking"]
    flags += ["--host-resolver-rules=MAP * ~NOTFOUND", f"--user-data-dir={page.parent}/profile"]
    command = [BROWSER, *flags, "--dump-dom", page.as_uri()]
    dom = subprocess.run(command, capture_output=True, text=True, timeout=120, check=True).stdout
    seen = json.loads(html.unescape(re.search(r'data-seen="([^"]*)"', dom)[1]))
    assert "error" not in seen, seen["error"]
    return seen


def test_the_page_refers_to_nothing_outside(workdir):
    run("report", parse_model(MODEL, domains=["acme"]), "-o", "report.html")
    assert not re.search(r"https?:|src=|href=|url\(|\{\{", Path("report.html").read_text())


def random_expression(rng, depth):
    if not depth:
        return rng.choice(["a", "b", "3", "7", "2"])
    forms = ["({} + {})", "({} - {})", "({}*{})", "({} // (b + 1))", "({} % 7)", "min({}, {}, {})"]
    forms += ["max({}, {})", "isqrt(abs({}))", "({} if {} <= {} or {} != {} and a < b < 9 else {})"]
    return rng.choice(forms).format(
        *(random_expression(rng, rng.randrange(depth)) for _ in range(6))
    )


@needs_browser
def test_the_page_evaluates_sizes_as_python_does(workdir):
    rng = random.Random(0)
    sizes = [f"1000*b + abs({random_expression(rng, 4)})" for _ in range(100)]
    model = make_model([], {"x": "[a, b]"}, ["x"])
    for i, size in enumerate(sizes):
        model.graph.input.append(helper.make_tensor_value_info(f"x{i}", 1, [size]))
    seen = browse(
        model,
        """
        type("[name=a]", 5);
        type("[name=b]", 11);
        seen.shapes = rows("signature").map((row) => row[3]);
        """,
    )
    known = {"a": 5, "b": 11, "isqrt": math.isqrt}
    assert seen["shapes"][1:-1] == [f"[{evaluate(size, known)}]" for size in sizes]


@needs_browser
def test_changing_a_size_updates_the_page(workdir):
    seen = browse(
        parse_model(MODEL, domains=["acme"]),
        """
        seen.first = text("#status");
        type("[name=batch]", 4);
        type("[name=seq]", 48);
        seen.signature = rows("signature");
        seen.doubled = rows("values")[1];
        seen.peak = text("#peak");
        const picture = plot.canvas.toDataURL();
        seen.peak_bytes = sizes.live[sizes.peakNode];
        type("[name=u0]", 0);
        seen.redrawn = picture !== plot.canvas.toDataURL();
        type("[name=seq]", 47);
        seen.broken = [text("#status"), text("#requires .broken")];
        document.getElementById("repair").click();
        seen.repaired = [text("#status"), document.querySelector("#requires .broken")];
        seen.gaps = rows("gaps");
        type("#search", "CONCAT");
        seen.found = rows("values").map(([name]) => name);
        type("#search", "");
        type("#filter", "inexact");
        seen.inexact = rows("values").map(([name]) => name);
        """,
    )
    assert seen["first"] == "These sizes break no known condition."
    assert [row[3:] for row in seen["signature"][:3]] == [
        ["[4, 48]", "768 B"],
        ["[32, 6]", "768 B"],
        ["[2, 384]", "6 KiB"],
    ]
    assert seen["peak"].startswith("peak 8.25 KiB") and seen["redrawn"]
    assert seen["doubled"] == ["doubled", "Concat", "float32[2*batch, seq]", "[8, 48]", "1.5 KiB"]
    pinned = ["--dim", "batch=4", "--dim", "seq=48"]
    bound = run_json("bound", parse_model(MODEL, domains=["acme"]), *pinned)
    assert seen["peak_bytes"] == bound["peak_bytes"]
    assert seen["broken"][0] == "These sizes do not run." and seen["broken"][1].endswith("pair")
    assert seen["repaired"] == [seen["first"], None]
    assert seen["gaps"][0][:2] == ["odd", "acme::Mystery"]
    assert (seen["found"], seen["inexact"]) == (["doubled"], ["found", "lost"])


@needs_browser
def test_cost_is_plotted_against_a_size_and_a_run_is_promised_only_if_sure(workdir):
    seen = browse(
        parse_model("""g (float[batch, seq, 4] x, float[100] table) => (y, found)
            <int64 zero = {0}, int64 one = {1}> {
            turned = Transpose <perm = [0, 2, 1]> (x)
            y = MatMul(x, turned)
            shape = Shape(x)
            seq = Gather(shape, one)
            found = Gather(table, seq)
        }"""),
        """
        type("[name=batch]", 2);
        type("[name=seq]", 10);
        seen.work = text("#work");
        seen.status = text("#status");
        const picture = () => document.getElementById("work-curve").toDataURL();
        const along_batch = picture();
        type("#cost-symbol", "seq");
        seen.redrawn = picture() !== along_batch;
        seen.costs = sizes.costsAlong(freeSymbols[1]).map(([size, cost]) => [size, cost.macs]);
        type("[name=seq]", 100);
        seen.past_the_table = text("#status");
        """,
    )
    assert seen["work"].startswith("800 multiply-accumulates") and seen["redrawn"]
    assert seen["costs"] == [[seq, 8 * seq * seq] for seq in range(1, 65)]
    assert (seen["status"], seen["past_the_table"]) == (
        "These sizes run.",
        "These sizes do not run.",
    )


@needs_browser
def test_a_large_graph_with_hostile_names(workdir):
    nodes = [helper.make_node("Relu", [f"v{i}"], [f"v{i + 1}"]) for i in range(20000)]
    nodes.append(helper.make_node(HOSTILE, ["v20000"], [HOSTILE], name=HOSTILE))
    model = make_model(nodes, {"v0": f"[{HOSTILE}]"}, [HOSTILE])
    seen = browse(
        model,
        """
        seen.elements = document.querySelectorAll("*").length;
        type("#search", "injected script unknown_word");
        seen.none = rows("values").length;
        type("#search", "v19999");
        seen.found = rows("values");
        seen.signature = rows("signature");
        seen.injected = document.getElementById("injected");
        """,
    )
    assert seen["elements"] < 2000
    assert seen["none"] == 0
    assert seen["found"] == [["v19999", "Relu", f"float32[{HOSTILE}]", "[128]", "512 B"]]
    assert seen["signature"][1][1] == HOSTILE and seen["injected"] is None
