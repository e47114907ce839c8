// Builds the page. A model's text enters it only through textContent, so it stays text.

const ROWS_AT_ONCE = 60;
const FIRST_CONCRETE_COLUMN = 3;
const MOST_LISTED = 500; // Conditions, symbols and the like.

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const sizes = new Sizes(data);
const plot = new Plot(byId("plot"));
const inputRows = new Set(data.inputs);
const freeSymbols = sizes.inputSymbols.filter(({ min, max }) => min !== max).slice(0, MOST_LISTED);
const fieldUpdaters = [];
let markedNode = null; // Null follows the peak.
let matches = [];
let searchTexts = null;

function element(tag, className, ...children) {
  const result = Object.assign(document.createElement(tag), { className });
  result.append(...children);
  return result;
}

// A long name may wrap after a slash or a dot.
function wrappable(name) {
  const span = element("span", "");
  for (const part of name.split(/(?<=[/.])/)) span.append(part, element("wbr", ""));
  return span;
}

const cell = (className, content) => element("td", className, content);
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
const operatorOf = (node) => data.operators[data.nodes[node][1]];

function fill(id, items, render) {
  const list = byId(id);
  list.replaceChildren(...items.slice(0, MOST_LISTED).map(render));
  if (items.length > MOST_LISTED)
    list.append(element("p", "note", `and ${items.length - MOST_LISTED} more`));
}

// Sizes and conditions

function choose(symbol, text) {
  if (/^-?\d+$/.test(text)) sizes.chosen.set(symbol.name, BigInt(text));
  else if (symbol.kind === "data") sizes.chosen.delete(symbol.name);
  update();
}

function slider(symbol) {
  const min = symbol.min ?? 0;
  const start = Number(sizes.chosen.get(symbol.name));
  // It reaches past the largest size that runs, to show what breaks there.
  const max = Math.min(2 * (symbol.max ?? Infinity), Math.max(8 * start, 64));
  return Object.assign(element("input", ""), { type: "range", min, max, tabIndex: -1 });
}

function symbolField(symbol) {
  const limits = `${symbol.min ?? ""}..${symbol.max ?? ""}`;
  const shown = limits === "0.." || limits === ".." ? "" : limits;
  const name = element("span", "code one-line", symbol.name, element("span", "aside", shown));
  name.title = [symbol.name, shown, symbol.node && `from ${symbol.node}`].filter(Boolean).join("\n");
  const number = Object.assign(element("input", ""), { type: "number", name: symbol.name });
  const fields = symbol.kind === "input" && symbol.min !== symbol.max ? [number, slider(symbol)] : [number];
  for (const field of fields) field.addEventListener("input", () => choose(symbol, field.value));
  fieldUpdaters.push(() => {
    for (const field of fields)
      if (field !== document.activeElement) field.value = sizes.chosen.get(symbol.name) ?? "";
    number.placeholder = sizes.assumed.get(symbol.name) ?? "no limit";
  });
  return element("label", "", name, ...fields);
}

function conditionItem({ condition, node, reason, module, source, code }) {
  const holds = sizes.evaluate(condition);
  const text = condition === "True" ? (reason ?? node) : condition;
  const item = element("li", holds === null ? "" : holds ? "holds" : "broken");
  item.append(element("div", "code", text), element("div", "note", wrappable(node)));
  const place = [module, source].filter(Boolean).join(" at ");
  if (place) item.append(element("div", "note", wrappable(place)));
  item.title = [reason, code].filter(Boolean).join("\n");
  return item;
}

function currentStatus() {
  const outside = sizes.symbols.find((symbol) => !sizes.isInRange(symbol));
  if (sizes.countBroken(data.assumes)) return ["bad", "These sizes are outside the assumptions."];
  if (sizes.countBroken(data.requires)) return ["bad", "These sizes do not run."];
  if (outside) return ["bad", `${outside.name} is outside its range.`];
  if (!sizes.areSureToRun()) return ["warning", "These sizes break no known condition."];
  if (data.promise.limits_contents) return ["good", "These sizes run, if the inputs' elements are in range."];
  return ["good", "These sizes run."];
}

function showConditions() {
  fill("requires", data.requires, conditionItem);
  fill("assumes", data.assumes, conditionItem);
  if (!data.requires.length) byId("requires").append(element("p", "faint", "No condition was found."));
  const [className, textContent] = currentStatus();
  Object.assign(byId("status"), { className, textContent });
  byId("repair").hidden = className !== "bad";
  document.body.classList.toggle("is-invalid", className === "bad");
}

// Values

// The shape and the memory of a type, at the chosen sizes.
function concreteTexts(type) {
  const shape = sizes.shapes[type];
  const bytes = sizes.bytes[type];
  return [
    shape ? `[${shape.map((size) => size ?? "?").join(", ")}]` : "",
    bytes === null ? "" : formatBytes(bytes),
  ];
}

function typeCells(type) {
  const [shape, bytes] = concreteTexts(type);
  return [
    cell(data.types[type].known === "unknown" ? "code warning" : "code type", data.types[type].text),
    cell("code concrete", shape),
    cell("bytes concrete", bytes),
  ];
}

function originOf(index) {
  const node = data.values[index][2];
  if (node !== NO_NODE) return operatorOf(node);
  return inputRows.has(index) ? "input" : "weight";
}

function valueRow(index) {
  const [name, type, node] = data.values[index];
  const row = element("tr", "", cell("code", wrappable(name)), cell("faint", originOf(index)), ...typeCells(type));
  row.title = node === NO_NODE ? "" : `node ${data.nodes[node][0]}`;
  return row;
}

function showSignature() {
  const rows = ["input", "output"].flatMap((role) => data[`${role}s`].map((index) => [role, index]));
  fill("signature", rows, ([role, index]) => {
    const [name, type] = data.values[index];
    return element("tr", "", cell("faint", role), cell("code", name), ...typeCells(type));
  });
}

function matchingValues() {
  const words = byId("search").value.toLowerCase().split(/\s+/).filter(Boolean);
  if (words.length)
    searchTexts ??= data.values.map(([name, type, node], index) =>
      [name, data.types[type].text, originOf(index), data.nodes[node]?.[0]].join(" ").toLowerCase(),
    );
  const node = markedNode ?? sizes.peakNode;
  const all = [...data.values.keys()];
  const isLive = ([, first, last]) => first <= node && node <= last;
  const candidates = {
    all: () => all,
    live: () => (data.buffers ?? []).filter(isLive).map(([index]) => index),
    inexact: () => all.filter((index) => data.types[data.values[index][1]].known !== "exact"),
  }[byId("filter").value]();
  const found = candidates.filter((index) => words.every((word) => searchTexts[index].includes(word)));
  const bytesOf = (index) => sizes.bytes[data.values[index][1]] ?? -1;
  return byId("order").value === "bytes" ? found.sort((a, b) => bytesOf(b) - bytesOf(a)) : found;
}

// Rows are made as the reader scrolls to them.
function showMoreValues() {
  const shown = byId("values").childElementCount;
  const rows = document.createDocumentFragment();
  for (const index of matches.slice(shown, shown + ROWS_AT_ONCE)) rows.append(valueRow(index));
  byId("values").append(rows);
}

function showValues() {
  byId("values-scroll").scrollTop = 0;
  matches = matchingValues();
  byId("match-count").textContent = matches.length.toLocaleString("en");
  byId("values").replaceChildren();
  showMoreValues();
}

// After a change of sizes. The reader keeps their place, unless the rows depend on the sizes.
function updateValues() {
  if (byId("order").value === "bytes" || byId("filter").value === "live") return showValues();
  [...byId("values").rows].forEach((row, at) => {
    concreteTexts(data.values[matches[at]][1]).forEach((text, column) => {
      const target = row.cells[FIRST_CONCRETE_COLUMN + column];
      if (target.textContent !== text) target.textContent = text;
    });
  });
}

// Memory

function showPlot(node = markedNode ?? sizes.peakNode) {
  plot.draw(sizes.live, node);
  if (!data.nodes.length) return;
  const missing = sizes.unmeasured ? `, without ${counted(sizes.unmeasured, "value")} of unknown size` : "";
  byId("peak").textContent = `peak ${formatBytes(sizes.live[sizes.peakNode])}${missing}`;
  byId("plot-caption").textContent =
    `${formatBytes(sizes.live[node])} at ${data.nodes[node][0]} (${operatorOf(node)}). ` +
    "Inputs and weights are left out. Click to list what is live.";
}

function showCost() {
  if (!data.cost) return;
  const { macs, parameters, weights } = sizes.costAt(sizes.chosen);
  const figures = [
    macs !== null && `${formatCount(macs)} multiply-accumulates`,
    parameters !== null && `${formatCount(parameters)} parameters`,
    weights !== null && `${formatBytes(weights)} of weights`,
    data.cost.is_partial && "without what could not be counted",
  ];
  byId("work").textContent = figures.filter(Boolean).join(", ");
  const symbol = freeSymbols[byId("cost-symbol").selectedIndex];
  if (!symbol) return;
  const costs = sizes.costsAlong(symbol);
  const marked = Number(sizes.chosen.get(symbol.name));
  const points = (figure) => costs.map(([size, cost]) => [size, cost[figure]]);
  drawCurve(byId("work-curve"), { title: "Multiply-accumulates", points: points("macs"), marked, format: formatCount });
  drawCurve(byId("memory-curve"), { title: "Peak memory", points: points("peak"), marked, format: formatBytes });
}

function update() {
  sizes.measure();
  for (const updateField of fieldUpdaters) updateField();
  showConditions();
  showSignature();
  showPlot();
  showCost();
  updateValues();
}

// What does not change

function showOverview() {
  document.title = `${data.name} - shapec report`;
  byId("title").textContent = data.name;
  const count = (known) => data.values.filter(([, type]) => data.types[type].known === known).length;
  const parts = [["exact", "exact"], ["data", "sized by data"], ["unknown", "unknown"]]
    .filter(([known]) => count(known))
    .map(([known, words]) => `${count(known).toLocaleString("en")} ${words}`);
  byId("tally").textContent =
    `${counted(data.nodes.length, "node")}, ${counted(data.values.length, "value")}: ` +
    (count("exact") === data.values.length ? "every shape is exact" : parts.join(", "));

  // Short names leave more room for the types.
  const longest = data.values.reduce((most, [name]) => Math.max(most, name.length), 8);
  if (longest < 28) byId("name-heading").style.width = `${longest + 1}ch`;

  fill("input-symbols", sizes.inputSymbols, symbolField);
  fill("data-symbols", sizes.dataSymbols, symbolField);
  for (const [id, items, noun] of [
    ["data-section", sizes.dataSymbols, "data-dependent size"],
    ["assumes-section", data.assumes, "assumption"],
  ]) {
    byId(id).hidden = !items.length;
    byId(id).querySelector("summary").textContent = counted(items.length, noun);
  }
  byId("cost-section").hidden = !data.cost;
  byId("cost-symbol").append(...freeSymbols.map(({ name }) => new Option(name)));
  for (const part of document.querySelectorAll(".curves, #cost-against")) part.hidden = !freeSymbols.length;
  byId("memory-section").hidden = !data.buffers?.length;
  byId("gaps-section").hidden = !data.gaps.length;
  fill("gaps", data.gaps, ({ node, value, operator, reason, affected }) =>
    element("tr", "", cell("code warning", node ?? value), cell("faint", operator ?? "input"),
      cell("", reason), cell("bytes", counted(affected, "value"))),
  );
}

function listen() {
  const on = (id, type, listener) => byId(id).addEventListener(type, listener);
  for (const id of ["search", "filter", "order"]) on(id, "input", showValues);
  on("values-scroll", "scroll", ({ target }) => {
    if (target.scrollTop + 2 * target.clientHeight > target.scrollHeight) showMoreValues();
  });
  on("repair", "click", () => {
    sizes.repair();
    update();
  });
  on("plot", "pointermove", (event) => showPlot(plot.nodeAt(sizes.live, event)));
  on("plot", "pointerleave", () => showPlot());
  on("plot", "click", (event) => {
    markedNode = plot.nodeAt(sizes.live, event);
    byId("filter").value = "live";
    byId("order").value = "bytes";
    showValues();
  });
  // In a notebook's frame, the canvas may get its width only after this script has run.
  const redraw = () => {
    showPlot();
    showCost();
  };
  on("cost-symbol", "input", showCost);
  new ResizeObserver(redraw).observe(document.querySelector("main"));
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", redraw);
}

showOverview();
listen();
update();
showValues();
// A size without a limit leaves a hole in the plot, until the reader gives it a value.
byId("data-section").open = [...sizes.assumed.values()].includes(null);
