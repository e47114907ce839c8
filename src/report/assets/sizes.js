// The report's data at the sizes that the reader has chosen. Nothing here touches the page.

const NO_NODE = -1;
const FARTHEST_REPAIR = 4096n;

class Sizes {
  constructor(data) {
    this.data = data;
    this.symbols = data.symbols;
    this.inputSymbols = this.symbols.filter((symbol) => symbol.kind === "input");
    this.dataSymbols = this.symbols.filter((symbol) => symbol.kind === "data" && !symbol.opaque);
    this.formulas = new Formulas(data);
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

  countBroken(conditions) {
    return conditions.filter((entry) => this.evaluate(entry.condition) === 0n).length;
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
    const symbols = Object.assign(new Map(this.chosen), { atLargest: true });
    for (const { name, max } of this.dataSymbols)
      if (!symbols.has(name)) symbols.set(name, this.evaluate(max, symbols));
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
