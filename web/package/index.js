// web/assemble.js puts web/api.js before this.
const fs = require("node:fs");
const path = require("node:path");

const compiled = WebAssembly.compile(fs.readFileSync(path.join(__dirname, "core.wasm")));
const commands = makeCommands(require("./core.js"), compiled);

// A path is read in place, with its external data.
function located(model) {
  if (typeof model !== "string") return model;
  fs.accessSync(model);
  return { name: path.basename(model), folder: path.resolve(path.dirname(model)) };
}

const command = (name) => async (model, options) => commands[name](located(model), options);

// Each export is spelt out, since that is how Node finds the names that `import` can take.
exports.ShapecError = ShapecError;
exports.infer = command("infer");
exports.check = command("check");
exports.bound = command("bound");
exports.cost = command("cost");
exports.annotate = command("annotate");
exports.specialize = command("specialize");
exports.simplify = command("simplify");
exports.generalize = command("generalize");
exports.report = command("report");
