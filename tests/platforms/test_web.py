"""The page in a real browser, and the package in Node. `make web` builds both."""

import json
import re
import subprocess
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
from playwright.sync_api import expect, sync_playwright

from support import ROOT, make_model, run, run_json, save

PAGE = ROOT / "dist/shapec.html"
expect.set_options(timeout=120_000)

DROP = """async () => {
    const transfer = new DataTransfer();
    for (const file of document.getElementById("picked").files) transfer.items.add(file);
    document.body.dispatchEvent(new DragEvent("drop", {dataTransfer: transfer, bubbles: true}));
}"""


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        arguments = ["--host-resolver-rules=MAP * ~NOTFOUND"]
        yield playwright.chromium.launch(executable_path="/usr/bin/chromium", args=arguments)


@pytest.fixture
def page(browser):
    opened = browser.new_page()
    requests = []
    opened.on("request", lambda request: requests.append(request.url))
    opened.goto(PAGE.as_uri())
    opened.evaluate(
        "document.body.insertAdjacentHTML('beforeend', '<input id=picked type=file multiple>')"
    )
    yield opened
    opened.close()
    assert all(url.startswith(("file:", "blob:")) for url in requests)


def drop(page, *paths):
    page.set_input_files("#picked", paths)
    page.evaluate(DROP)


def download(page):
    expect(page.locator("#downloads a").first).to_be_visible()
    paths = []
    for link in page.locator("#downloads a").all():
        with page.expect_download() as started:
            link.click()
        paths.append(Path("downloads") / started.value.suggested_filename)
        started.value.save_as(paths[-1])
    return paths[0]


def assert_same_results(first, second, shape):
    image = np.random.default_rng(0).random(shape, np.float32)
    expected, actual = (
        onnxruntime.InferenceSession(path).run(None, {"image": image}) for path in (first, second)
    )
    np.testing.assert_allclose(actual, expected, rtol=1e-4, atol=1e-5)


def test_the_page_is_small():
    assert PAGE.stat().st_size < 3e6


def test_drop_a_model_change_a_size_and_download_it_simplified(page, model):
    drop(page, model)
    report = page.frame_locator("#report")
    expect(report.locator("#signature")).to_contain_text("[1, 256, 10]")
    report.locator("[name=height]").fill("64")
    expect(report.locator("#signature")).to_contain_text("[1, 128, 10]")
    expect(report.locator("#work")).to_contain_text("multiply-accumulates")
    page.click("#simplify")
    assert_same_results(model, download(page), (2, 3, 16, 24))


def test_make_a_model_dynamic(page, model):
    run("simplify", model, "-o", "fixed.onnx", "--input", "image=[1,3,16,24]")
    drop(page, "fixed.onnx")
    page.click("#generalize")
    assert_same_results(model, download(page), (3, 3, 16, 24))


def test_missing_external_data_is_asked_for(page, model, split_model):
    drop(page, split_model)
    expect(page.locator("#message")).to_contain_text("external data is missing: weights.bin")
    drop(page, "weights.bin")
    expect(page.locator("#message")).to_have_text("")
    page.click("#simplify")
    assert_same_results(model, download(page), (1, 3, 8, 8))


def test_files_that_cannot_be_read(page, model):
    Path("notes.txt").write_text("no model")
    drop(page, "notes.txt")
    expect(page.locator("#message")).to_contain_text("notes.txt: not a model")
    with open("huge.onnx", "wb") as file:
        file.truncate(3 << 30)
    drop(page, "huge.onnx")
    expect(page.locator("#message")).to_contain_text("too large")
    expect(page.locator("#actions")).to_be_hidden()


def test_names_stay_text(page, model):
    name = "<img src=x id=injected>"
    save(make_model([], {name: "[n]"}, [name]), f"{name}.onnx")
    drop(page, f"{name}.onnx")
    page.click("#simplify")
    expect(page.locator("#summary")).to_contain_text(name)
    expect(page.frame_locator("#report").locator("#signature")).to_contain_text(name)
    assert not any(frame.query_selector("#injected") for frame in page.frames)


def in_node(script):
    """Installs the packed package in the current directory, and runs a module there."""
    archive = next(ROOT.glob("dist/shapec-*.tgz"))
    subprocess.run(
        ["npm", "install", "--offline", "--silent", "--prefix", ".", archive], check=True
    )
    Path("main.mjs").write_text(script)
    return subprocess.check_output(["node", "main.mjs"], text=True)


def test_the_documented_example_runs(model):
    example = re.search(r"```js\n(.*?)```", (ROOT / "docs/web.md").read_text(), re.S)[1]
    assert "(height // 8)*(width // 8)" in in_node(example)
    run("simplify", model, "-o", "native.onnx")
    assert Path("simple.onnx").read_bytes() == Path("native.onnx").read_bytes()


def test_node_gives_the_native_answers(model, split_model):
    printed = in_node("""
        import { readFileSync } from "node:fs";
        import * as shapec from "shapec";
        const bytes = readFileSync("model.onnx");
        const error = await shapec.infer(bytes, { dims: { height: 4 } }).catch((error) => error);
        console.log(JSON.stringify({
            infer: await shapec.infer(bytes, { dims: { batch: [1, null] } }),
            cost: await shapec.cost("split.onnx"),
            check: await shapec.check(bytes, { dims: { height: 4 } }),
            error: [error instanceof shapec.ShapecError, error.status],
            names: Object.keys(shapec),
            handlers: process.listenerCount("uncaughtException"),
        }));
    """)
    answers = json.loads(printed)
    assert answers["infer"] == run_json("infer", model, "--dim", "batch=1..")
    assert answers["cost"] == run_json("cost", split_model)
    assert answers["check"]["outcome"] == "fails" and answers["error"] == [True, 1]
    assert answers["handlers"] == 0
    declarations = Path("node_modules/shapec/index.d.ts").read_text()
    declared = re.findall(r"export (?:function|class) (\w+)", declarations)
    assert set(declared) == set(answers["names"]) - {"default", "module.exports"}
