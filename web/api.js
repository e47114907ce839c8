// shapec's commands as JavaScript functions. The page's worker and the Node package share this.

const INPUT_FOLDER = "/in";
const OUTPUT_FOLDER = "/out";
const LARGEST_INPUT = 1.5e9; // The module can address 2 GiB, and needs some of that to work in.
const REFUSED = 1;
const BAD_INPUT = 2;
const LIMIT = 3;

class ShapecError extends Error {
  constructor(status, message) {
    super(message);
    this.name = "ShapecError";
    this.status = status;
  }
}

function expectRoomFor(bytes) {
  if (bytes > LARGEST_INPUT)
    throw new ShapecError(LIMIT, `the model has ${(bytes / 1e9).toFixed(1)} GB, which is too large for ` +
      `WebAssembly; the limit is ${LARGEST_INPUT / 1e9} GB, and the command line has none`);
}

const rangeText = (limit) => (Array.isArray(limit) ? `${limit[0] ?? ""}..${limit[1] ?? ""}` : limit);

// `freezeInitializers: true` is `--freeze-initializers`, and a list repeats its option.
function optionWords({ dims = {}, inputs = {}, ...others }) {
  return [
    ...Object.entries(dims).map(([name, limit]) => `--dim=${name}=${rangeText(limit)}`),
    ...(Array.isArray(inputs)
      ? inputs.map((name) => `--inputs=${name}`)
      : Object.entries(inputs).map(([name, type]) => `--input=${name}=${type}`)),
    ...Object.entries(others).flatMap(([key, given]) => {
      const flag = `--${key.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;
      if (given === false || given === undefined || given === null) return [];
      return given === true ? [flag] : [given].flat().map((value) => `${flag}=${value}`);
    }),
  ];
}

// Gathers what is printed, a byte at a time.
class Stream {
  bytes = new Uint8Array(1 << 12);
  size = 0;

  put = (byte) => {
    if (this.size === this.bytes.length) {
      const grown = new Uint8Array(2 * this.size);
      grown.set(this.bytes);
      this.bytes = grown;
    }
    this.bytes[this.size++] = byte;
  };

  get text() {
    return new TextDecoder().decode(this.bytes.subarray(0, this.size));
  }
}

// Puts the model's files where the module finds them, and gives the model's name there.
function provide(FS, model) {
  const { name = "model", bytes, files = {}, folder } = ArrayBuffer.isView(model) ? { bytes: model } : model;
  FS.mkdir(INPUT_FOLDER);
  if (folder) FS.mount(FS.filesystems.NODEFS, { root: folder }, INPUT_FOLDER);
  FS.chdir(INPUT_FOLDER);
  const entries = folder ? [] : [[name, bytes], ...Object.entries(files)];
  expectRoomFor(folder ? FS.stat(name).size : entries.reduce((sum, [, data]) => sum + data.length, 0));
  for (const [path, data] of entries) {
    FS.mkdirTree(`${INPUT_FOLDER}/${path}`.replace(/\/[^/]*$/, ""));
    FS.writeFile(path, data, { canOwn: true });
  }
  return name;
}

// `compiled` is a promise of the WebAssembly.Module. Each call has an instance of its own, so that
// no memory is kept from one to the next.
function makeCommands(createCore, compiled) {
  async function run(command, model, words) {
    const module = await compiled;
    const [output, errors] = [new Stream(), new Stream()];
    const core = await createCore({
      stdout: output.put,
      stderr: errors.put,
      instantiateWasm(imports, receive) {
        WebAssembly.instantiate(module, imports).then(receive);
        return {};
      },
    });
    const { FS } = core;
    FS.mkdir(OUTPUT_FOLDER);
    const all = ["shapec", command, ...words, "--", provide(FS, model)];
    const packed = new TextEncoder().encode(all.map((word) => `${word}\0`).join(""));
    const status = core.ccall("run_command_line", "number", ["array", "number"], [packed, all.length]);
    if (status > REFUSED || (status === REFUSED && !output.size))
      throw new ShapecError(status, errors.text.replace(/^error: /m, "").trimEnd());
    const names = FS.readdir(OUTPUT_FOLDER).filter((name) => name !== "." && name !== "..");
    const files = Object.fromEntries(names.map((name) => [name, FS.readFile(`${OUTPUT_FOLDER}/${name}`)]));
    return { status, text: output.text, warnings: errors.text, files };
  }

  const asking = (command) => async (model, options = {}) =>
    JSON.parse((await run(command, model, ["--json", ...optionWords(options)])).text);

  const writing = (command, usualName) => async (model, { output = usualName, ...options } = {}) => {
    if (output.includes("/")) throw new ShapecError(BAD_INPUT, "the output is a name without a folder");
    const done = await run(command, model, [`--output=${OUTPUT_FOLDER}/${output}`, ...optionWords(options)]);
    const { [output]: bytes, ...files } = done.files;
    if (!bytes) throw new ShapecError(done.status, `${done.text}${done.warnings}`.trimEnd());
    return { name: output, bytes, files, summary: done.text, warnings: done.warnings };
  };

  return {
    infer: asking("infer"),
    check: asking("check"),
    bound: asking("bound"),
    cost: asking("cost"),
    annotate: writing("infer", "model.onnx"),
    specialize: writing("specialize", "model.onnx"),
    simplify: writing("simplify", "model.onnx"),
    generalize: writing("generalize", "model.onnx"),
    report: writing("report", "report.html"),
  };
}
