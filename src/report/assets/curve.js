// One quantity against one size. A point is [size, amount], and its amount is null where the size
// does not run.

const CURVE_MARGIN = { left: 64, right: 8, top: 22, bottom: 20 };

function drawCurve(canvas, { title, points, marked, format }) {
  canvas.width = canvas.clientWidth * devicePixelRatio;
  canvas.height = canvas.clientHeight * devicePixelRatio;
  const width = canvas.clientWidth - CURVE_MARGIN.left - CURVE_MARGIN.right;
  const height = canvas.clientHeight - CURVE_MARGIN.top - CURVE_MARGIN.bottom;
  const known = points.filter(([, amount]) => amount !== null);
  if (!known.length) return;
  const style = getComputedStyle(canvas);
  const color = (name) => style.getPropertyValue(`--${name}`);
  const [first, last] = [points[0][0], points.at(-1)[0]];
  const most = Math.max(1, ...known.map(([, amount]) => amount));
  const x = (size) => (width * (size - first)) / Math.max(1, last - first);
  const y = (amount) => height * (1 - amount / most);

  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.translate(CURVE_MARGIN.left, CURVE_MARGIN.top);
  pen.font = "11px system-ui, sans-serif";
  pen.fillStyle = color("line");
  for (const amount of [0, most / 2, most]) pen.fillRect(0, Math.round(y(amount)), width, 1);
  pen.fillStyle = color("faint");
  pen.fillText(title, 0, -10);
  pen.fillText(first, 0, height + 15);
  pen.textAlign = "right";
  pen.fillText(last, width, height + 15);
  for (const amount of [0, most / 2, most]) pen.fillText(format(amount), -8, y(amount) + 4);

  pen.beginPath();
  for (const [size, amount] of known) pen.lineTo(x(size), y(amount));
  Object.assign(pen, { strokeStyle: color("accent"), lineWidth: 2, lineJoin: "round" });
  pen.stroke();
  pen.fillStyle = color("text");
  for (const [size, amount] of known.filter(([at]) => at === marked)) {
    pen.beginPath();
    pen.arc(x(size), y(amount), 3.5, 0, 2 * Math.PI);
    pen.fill();
  }
}
