// node web/assemble.js BUILD DIST writes DIST/shapec.html, and the package's files in BUILD/package.
const fs = require("node:fs");
const path = require("node:path");
const zlib = require("node:zlib");

const [build, dist] = process.argv.slice(2);
const source = (name) => fs.readFileSync(path.join(__dirname, name), "utf8");
const core = fs.readFileSync(path.join(build, "core.js"), "utf8");
const wasm = fs.readFileSync(path.join(build, "core.wasm"));

const parts = {
  "report.css": source("../src/report/assets/page.css"),
  module: zlib.gzipSync(wasm, { level: 9 }).toString("base64"),
  worker: [core, source("api.js"), source("page/worker.js")].join("\n"),
  "page.js": source("page/page.js"),
};
fs.mkdirSync(dist, { recursive: true });
fs.writeFileSync(
  path.join(dist, "shapec.html"),
  source("page/page.html").replace(/\{\{([\w.]+)\}\}/g, (_, name) => parts[name]),
);

const [, version] = source("../CMakeLists.txt").match(/project\(shapec VERSION ([\d.]+)/);
const files = {
  "package.json": JSON.stringify({ ...JSON.parse(source("package/package.json")), version }, null, 2),
  "index.js": ['"use strict";', source("api.js"), source("package/index.js")].join("\n"),
  "index.d.ts": source("package/index.d.ts"),
  "core.js": core,
  "core.wasm": wasm,
  "README.md": source("../docs/web.md"),
  LICENSE: source("../LICENSE"),
};
fs.mkdirSync(path.join(build, "package"), { recursive: true });
for (const [name, data] of Object.entries(files)) fs.writeFileSync(path.join(build, "package", name), data);
