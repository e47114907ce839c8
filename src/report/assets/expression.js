// Sizes and conditions in Python's integer syntax. Values are BigInts, or null where unknown.

const truth = (holds) => (holds ? 1n : 0n);
const floorMod = (a, b) => ((a % b) + b) % b;

// Each has its precedence. `and` and `or` also take unknown operands.
const BINARY_OPERATORS = new Map([
  ["or", [2, (a, b) => (a || b ? 1n : a === null || b === null ? null : 0n)]],
  ["and", [3, (a, b) => (a === 0n || b === 0n ? 0n : a === null || b === null ? null : 1n)]],
  ["==", [5, (a, b) => truth(a === b)]],
  ["!=", [5, (a, b) => truth(a !== b)]],
  ["<", [5, (a, b) => truth(a < b)]],
  ["<=", [5, (a, b) => truth(a <= b)]],
  [">", [5, (a, b) => truth(a > b)]],
  [">=", [5, (a, b) => truth(a >= b)]],
  ["+", [6, (a, b) => a + b]],
  ["-", [6, (a, b) => a - b]],
  ["*", [7, (a, b) => a * b]],
  ["//", [7, (a, b) => (b ? (a - floorMod(a, b)) / b : null)]],
  ["%", [7, (a, b) => (b ? floorMod(a, b) : null)]],
]);
const PRECEDENCE = { select: 1, not: 4, comparison: 5, sign: 8 };

const FUNCTIONS = new Map([
  ["min", leastOf],
  ["max", (operands) => applied((...all) => all.reduce((a, b) => (a > b ? a : b)), operands)],
  ["abs", (operands) => applied((a) => (a < 0n ? -a : a), operands)],
]);

// Where the symbols stand at their largest, one without a limit cannot be the least.
function leastOf(operands) {
  return (symbols) => {
    const known = operands.map((operand) => operand(symbols)).filter((value) => value !== null);
    const needed = symbols.atLargest ? 1 : operands.length;
    return known.length < needed ? null : known.reduce((a, b) => (a < b ? a : b));
  };
}

function applied(operation, operands, takesUnknown = false) {
  return (symbols) => {
    const values = operands.map((operand) => operand(symbols));
    return !takesUnknown && values.includes(null) ? null : operation(...values);
  };
}

// Gives a function from a Map of symbol values to the value. The text is shapec's own output.
function compileExpression(text) {
  const tokens = text.match(/\w+|\/\/|[<>=!]=|\S/g);
  let at = 0;

  function operand() {
    const token = tokens[at++];
    if (token === "-") return applied((a) => -a, [expression(PRECEDENCE.sign)]);
    if (token === "not") return applied((a) => truth(!a), [expression(PRECEDENCE.not)]);
    if (token === "True" || token === "False") return () => truth(token === "True");
    if (/^\d/.test(token)) return () => BigInt(token);
    if (token !== "(" && !FUNCTIONS.has(token)) return (symbols) => symbols.get(token) ?? null;
    if (token !== "(") at++;
    const operands = [];
    do operands.push(expression(0));
    while (tokens[at++] === ",");
    return token === "(" ? operands[0] : FUNCTIONS.get(token)(operands);
  }

  function select(then) {
    const condition = expression(PRECEDENCE.select + 1);
    at++; // else
    const otherwise = expression(0);
    return (symbols) => {
      const holds = condition(symbols);
      return holds === null ? null : (holds ? then : otherwise)(symbols);
    };
  }

  function expression(least) {
    let left = operand();
    let compared = null; // The right side of the last comparison, for a chain such as a < b < c.
    while (BINARY_OPERATORS.get(tokens[at])?.[0] >= least) {
      const [precedence, operation] = BINARY_OPERATORS.get(tokens[at++]);
      const right = expression(precedence + 1);
      const compares = precedence === PRECEDENCE.comparison;
      left =
        compares && compared
          ? applied(BINARY_OPERATORS.get("and")[1], [left, applied(operation, [compared, right])], true)
          : applied(operation, [left, right], precedence < PRECEDENCE.not);
      compared = compares ? right : null;
    }
    if (tokens[at] !== "if" || least > PRECEDENCE.select) return left;
    at++;
    return select(left);
  }

  return expression(0);
}
