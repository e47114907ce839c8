// A model's text enters this page only through textContent, and its report is in a sandbox.

const MODEL_NAME = /\.(onnx|pt2|ir|pb)$/i;
const byId = (id) => document.getElementById(id);
const workerCode = URL.createObjectURL(new Blob([byId("worker").textContent], { type: "text/javascript" }));
let worker = null;
let files = []; // The model, and then its external data.

function show(kind, text) {
  Object.assign(byId("message"), { className: kind, textContent: text });
}

function stop() {
  worker?.terminate();
  worker = null;
  byId("cancel").hidden = true;
}

// A new job ends the one before, whose promise then never settles.
function work(command, options, doing) {
  stop();
  show("busy", `${doing} ${files[0].name}…`);
  byId("cancel").hidden = false;
  worker = new Worker(workerCode);
  worker.postMessage({ module: byId("module").textContent, command, files, options });
  return new Promise((resolve) => {
    worker.onmessage = ({ data }) => resolve(data);
    worker.onerror = ({ message }) => resolve({ error: message });
  }).then((answer) => {
    stop();
    show(answer.error ? "bad" : "warning", answer.error ?? answer.warnings.trimEnd());
    return answer;
  });
}

function offer(written, summary) {
  for (const link of byId("downloads").children) URL.revokeObjectURL(link.href);
  byId("downloads").replaceChildren(...written.map((file) =>
    Object.assign(document.createElement("a"), {
      href: URL.createObjectURL(file),
      download: file.name,
      textContent: `Download ${file.name} (${(file.size / 1e6).toFixed(1)} MB)`,
    })));
  byId("summary").textContent = summary;
  byId("result").hidden = !written.length;
}

async function openFiles(given) {
  if (!given.length) return;
  const model = given.find((file) => MODEL_NAME.test(file.name));
  // Files that come without a model are taken as the data of the one that is open.
  const isData = !model && !byId("actions").hidden && byId("message").textContent.includes("external data");
  const first = isData ? files[0] : (model ?? given[0]);
  files = [first, ...(isData ? files.slice(1) : []), ...given.filter((file) => file !== first)];
  offer([], "");
  byId("actions").hidden = byId("report").hidden = true;
  const { error, written } = await work("report", {}, "Reading");
  if (error) return;
  byId("report").srcdoc = await written[0].text();
  byId("actions").hidden = byId("report").hidden = false;
  document.body.classList.add("has-model");
}

// "x=[batch,3,h,w] mask=[batch,seq]"
function givenInputs() {
  const text = byId("inputs").value;
  const pattern = /([^\s,=][^=]*?)\s*=\s*(\w*\[[^\]]*\])/g;
  if (/[^\s,]/.test(text.replace(pattern, ""))) return null;
  return Object.fromEntries([...text.matchAll(pattern)].map(([, name, type]) => [name, type]));
}

async function rewrite(command, doing, suffix) {
  const inputs = givenInputs();
  offer([], "");
  if (!inputs) return show("bad", "Write each input as NAME=[SIZES], such as x=[batch,3,height,width].");
  const output = `${files[0].name.replace(MODEL_NAME, "")}.${suffix}.onnx`;
  const { error, written, summary } = await work(command, { inputs, output }, doing);
  if (!error) offer(written, summary);
}

byId("file").addEventListener("change", ({ target }) => {
  openFiles([...target.files]);
  target.value = "";
});
byId("simplify").addEventListener("click", () => rewrite("simplify", "Simplifying", "simple"));
byId("generalize").addEventListener("click", () => rewrite("generalize", "Generalizing", "dynamic"));
byId("cancel").addEventListener("click", () => {
  stop();
  show("", "");
});
addEventListener("dragover", (event) => event.preventDefault());
addEventListener("drop", (event) => {
  event.preventDefault();
  openFiles([...event.dataTransfer.files]);
});
