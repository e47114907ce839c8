// Does the work, so that the page stays responsive. The module and web/api.js come before this.

let commands;

// The module is compressed, to keep the page small.
async function compile(base64) {
  const packed = Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
  const stream = new Blob([packed]).stream().pipeThrough(new DecompressionStream("gzip"));
  return WebAssembly.compile(await new Response(stream).arrayBuffer());
}

async function read([model, ...others]) {
  expectRoomFor([model, ...others].reduce((sum, file) => sum + file.size, 0));
  const bytesOf = async (file) => new Uint8Array(await file.arrayBuffer());
  const files = await Promise.all(others.map(async (file) => [file.name, await bytesOf(file)]));
  return { name: model.name, bytes: await bytesOf(model), files: Object.fromEntries(files) };
}

onmessage = async ({ data: { module, command, files, options } }) => {
  try {
    commands ??= makeCommands(createCore, compile(module));
    const { name, bytes, files: beside, ...texts } = await commands[command](await read(files), options);
    const written = [[name, bytes], ...Object.entries(beside)].map(([path, data]) => new File([data], path));
    postMessage({ written, ...texts });
  } catch (error) {
    const isFull = error instanceof RangeError;
    postMessage({ error: isFull ? "the model is too large for this browser" : error.message });
  }
};
