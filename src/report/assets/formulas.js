// Evaluates the table of operations that report/formulas.c writes. A value is a BigInt, or null
// where it is unknown.

const truth = (holds) => (holds ? 1n : 0n);
const floorMod = (a, b) => ((a % b) + b) % b;

function integerRoot(number) {
  let root = number;
  while (root * root > number) root = (root + number / root) / 2n;
  return root;
}

// These take known operands only.
const OPERATIONS = {
  add: (...all) => all.reduce((a, b) => a + b),
  mul: (...all) => all.reduce((a, b) => a * b),
  div: (a, b) => (b ? (a - floorMod(a, b)) / b : null),
  mod: (a, b) => (b ? floorMod(a, b) : null),
  min: (...all) => all.reduce((a, b) => (a < b ? a : b)),
  max: (...all) => all.reduce((a, b) => (a > b ? a : b)),
  isqrt: (a) => (a < 0n ? null : integerRoot(a)),
  eq: (a, b) => truth(a === b),
  ne: (a, b) => truth(a !== b),
  le: (a, b) => truth(a <= b),
  ge: (a, b) => truth(a >= b),
  and: (...all) => truth(all.every(Boolean)),
  or: (...all) => truth(all.some(Boolean)),
};

class Formulas {
  constructor({ formulas, formula_rows }) {
    this.table = formulas;
    this.rows = new Map(formula_rows);
  }

  // A size is a number, a formula's text, or null. `symbols` maps names to values.
  evaluate(size, symbols) {
    if (typeof size !== "string") return size === null ? null : BigInt(size);
    return this.rows.has(size) ? this.valueAt(this.rows.get(size), symbols, new Map()) : null;
  }

  valueAt(row, symbols, found) {
    if (!found.has(row)) found.set(row, this.compute(this.table[row], symbols, found));
    return found.get(row);
  }

  compute([name, ...operands], symbols, found) {
    if (name === "constant") return BigInt(operands[0]);
    if (name === "symbol") return symbols.get(operands[0]) ?? null;
    const values = operands.map((row) => this.valueAt(row, symbols, found));
    if (name === "select") return values[0] === null ? null : values[values[0] ? 1 : 2];
    const known = values.filter((value) => value !== null);
    // Where the symbols stand at their largest, one without a limit cannot be the least.
    const isEnough =
      known.length === values.length ||
      (name === "min" && symbols.atLargest && known.length) ||
      (name === "and" && known.includes(0n)) ||
      (name === "or" && known.includes(1n));
    return isEnough ? OPERATIONS[name](...known) : null;
  }

  // The names of the symbols in a formula.
  symbolsOf(text) {
    const rows = new Set(this.rows.has(text) ? [this.rows.get(text)] : []);
    const names = [];
    for (const row of rows) {
      const [name, ...operands] = this.table[row];
      if (name === "symbol") names.push(operands[0]);
      else if (name !== "constant") for (const operand of operands) rows.add(operand);
    }
    return names;
  }
}
