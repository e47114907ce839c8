// The report's data at the sizes that the reader has chosen. Nothing here touches the page.

const NO_NODE = -1;
const CURVE_POINTS = 64n;
const FARTHEST_REPAIR = 4096n;

class Sizes {
  constructor(data) {
    this.data = data;
    this.symbols = data.symbols;
    this.inputSymbols = this.symbols.filter((symbol) => symbol.kind === "input");
    this.dataSymbols = this.symbols.filter((symbol) => symbol.kind === "data" && !symbol.opaque);
    this.formulas = new Formulas(data);
    this.costFormulas = data.cost && new Formulas(data.cost);
    this.promiseFormulas = data.promise && new Formulas(data.promise);
    this.chosen = new Map();
    for (const symbol of this.inputSymbols) {
      const typical = /batch|^[bn]$|_0$/i.test(symbol.name) ? 1n : 128n;
      this.chosen.set(symbol.name, this.clamped(symbol, typical));
    }
    this.repair();
  }

  evaluate(size, symbols = this.chosen) {
    return this.formulas.evaluate(size, symbols);
  }

  clamped(symbol, value) {
    const min = this.evaluate(symbol.min) ?? value;
    const max = this.evaluate(symbol.max) ?? value;
    return value < min ? min : value > max ? max : value;
  }

  isInRange(symbol) {
    const value = this.chosen.get(symbol.name);
    return value === undefined || this.clamped(symbol, value) === value;
  }

  countBroken(conditions, symbols = this.chosen) {
    return conditions.filter((entry) => this.evaluate(entry.condition, symbols) === 0n).length;
  }

  // A value that the reader gives a data symbol says nothing of what the data will be.
  areSureToRun() {
    const inputs = new Map(this.inputSymbols.map(({ name }) => [name, this.chosen.get(name)]));
    return this.data.promise?.conditions.every((each) => this.promiseFormulas.evaluate(each, inputs));
  }

  withDataAtLargest(chosen) {
    const symbols = Object.assign(new Map(chosen), { atLargest: true });
    for (const { name, max } of this.dataSymbols)
      if (!symbols.has(name)) symbols.set(name, this.evaluate(max, symbols));
    return symbols;
  }

  // Each figure is a number, or null if it is unknown or these sizes do not run.
  costAt(chosen) {
    const symbols = this.withDataAtLargest(chosen);
    const runs = !this.countBroken([...this.data.requires, ...this.data.assumes], chosen);
    const figure = (formula) => {
      const value = runs ? this.costFormulas.evaluate(formula, symbols) : null;
      return value === null ? null : Number(value);
    };
    const { macs, parameters, weight_bytes, moments } = this.data.cost;
    const live = moments.map(figure);
    const peak = !runs || live.includes(null) ? null : Math.max(0, ...live);
    return { macs: figure(macs), parameters: figure(parameters), weights: figure(weight_bytes), peak };
  }

  // Pairs of a size and its cost. The sizes are the chosen one plus multiples of a power of two,
  // since a model that takes only multiples of some number most often wants those.
  costsAlong(symbol) {
    const now = this.chosen.get(symbol.name);
    const last = this.clamped(symbol, now > 16n ? 4n * now : 64n);
    let step = 1n;
    while (last / step > CURVE_POINTS) step *= 2n;
    const costs = [];
    for (let size = now % step || step; size <= last; size += step)
      if (this.clamped(symbol, size) === size)
        costs.push([Number(size), this.costAt(new Map(this.chosen).set(symbol.name, size))]);
    return costs;
  }

  // Moves one symbol at a time to the nearest value that breaks fewer conditions.
  repair() {
    const conditions = [...this.data.requires, ...this.data.assumes];
    for (const symbol of this.symbols.filter(({ name }) => this.chosen.has(name))) {
      const name = symbol.name;
      const start = this.clamped(symbol, this.chosen.get(name));
      const own = conditions.filter((entry) => this.formulas.symbolsOf(entry.condition).includes(name));
      let best = { value: start, broken: Infinity };
      for (let step = 0n; step <= FARTHEST_REPAIR && best.broken; step++) {
        for (const value of start - step > 0n ? [start + step, start - step] : [start + step]) {
          this.chosen.set(name, value);
          const broken = this.isInRange(symbol) ? this.countBroken(own) : Infinity;
          if (broken < best.broken) best = { value, broken };
        }
      }
      this.chosen.set(name, best.value);
    }
  }

  // Computes `shapes` and `bytes` for each type, and `live` for each node.
  measure() {
    const symbols = this.withDataAtLargest(this.chosen);
    this.assumed = symbols;
    this.shapes = this.data.types.map(({ shape }) => shape?.map((size) => this.evaluate(size, symbols)));
    this.bytes = this.data.types.map(({ bits }, index) => {
      const shape = this.shapes[index];
      if (!bits || !shape || shape.some((size) => size === null || size < 0n)) return null;
      return Number((shape.reduce((a, b) => a * b, BigInt(bits)) + 7n) / 8n);
    });

    const { buffers = [], alignment, values, nodes } = this.data;
    const live = new Float64Array(nodes.length + 2);
    this.unmeasured = 0;
    for (const [value, first, last] of buffers) {
      const bytes = this.bytes[values[value][1]];
      if (bytes === null) this.unmeasured++;
      const padded = Math.ceil((bytes ?? 0) / alignment) * alignment;
      live[first] += padded;
      live[last + 1] -= padded;
    }
    this.peakNode = 0;
    for (let node = 1; node < nodes.length; node++) {
      live[node] += live[node - 1];
      if (live[node] > live[this.peakNode]) this.peakNode = node;
    }
    this.live = live.subarray(0, nodes.length);
  }
}

function formatBytes(bytes) {
  const units = ["B", "KiB", "MiB", "GiB", "TiB", "PiB"];
  let unit = 0;
  for (; bytes >= 1024 && unit < units.length - 1; unit++) bytes /= 1024;
  return `${Number(bytes.toFixed(bytes < 10 ? 2 : bytes < 100 ? 1 : 0))} ${units[unit]}`;
}

function formatCount(count) {
  return count.toLocaleString("en", { notation: "compact", maximumSignificantDigits: 3 });
}
