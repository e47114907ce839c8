// Live memory over the nodes. A column of pixels shows the largest of the nodes that it covers.

class Plot {
  static LEFT = 64;
  static TOP = 8;
  static BOTTOM = 20;

  constructor(canvas) {
    this.canvas = canvas;
  }

  get width() {
    return Math.max(1, this.canvas.clientWidth - Plot.LEFT);
  }

  largestInColumn(live, column) {
    let largest = Math.floor((column * live.length) / this.width);
    const end = Math.floor(((column + 1) * live.length) / this.width);
    for (let node = largest + 1; node < end; node++) if (live[node] > live[largest]) largest = node;
    return largest;
  }

  nodeAt(live, event) {
    const column = Math.floor(event.offsetX - Plot.LEFT);
    return this.largestInColumn(live, Math.max(0, Math.min(column, this.width - 1)));
  }

  draw(live, markedNode) {
    const { canvas, width } = this;
    canvas.width = canvas.clientWidth * devicePixelRatio;
    canvas.height = canvas.clientHeight * devicePixelRatio;
    if (!live.length) return;
    const height = canvas.clientHeight - Plot.TOP - Plot.BOTTOM;
    const style = getComputedStyle(canvas);
    const color = (name) => style.getPropertyValue(`--${name}`);
    const pen = canvas.getContext("2d");
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.translate(Plot.LEFT, Plot.TOP);

    const peak = live.reduce((a, b) => Math.max(a, b), 4);
    const gridStep = 2 ** Math.ceil(Math.log2(peak / 4));
    const y = (bytes) => height * (1 - bytes / peak);
    pen.font = "11px system-ui, sans-serif";
    pen.textAlign = "right";
    for (let bytes = 0; bytes <= peak && bytes < Infinity; bytes += gridStep) {
      pen.fillStyle = color("line");
      pen.fillRect(0, Math.round(y(bytes)), width, 1);
      pen.fillStyle = color("faint");
      pen.fillText(formatBytes(bytes), -8, y(bytes) + 4);
    }
    pen.fillText(`node ${live.length.toLocaleString("en")}`, width, height + 15);
    pen.textAlign = "left";
    pen.fillText("node 1", 0, height + 15);

    pen.beginPath();
    for (let column = 0; column < width; column++)
      pen.lineTo(column, y(live[this.largestInColumn(live, column)]));
    pen.strokeStyle = color("accent");
    pen.lineWidth = 2;
    pen.lineJoin = "round";
    pen.stroke();
    pen.lineTo(width - 1, height);
    pen.lineTo(0, height);
    pen.fillStyle = color("area");
    pen.fill();

    const x = Math.min(((markedNode + 0.5) * width) / live.length, width - 4);
    pen.fillStyle = color("text");
    pen.fillRect(x - 0.5, y(live[markedNode]), 1, height - y(live[markedNode]));
    pen.beginPath();
    pen.arc(x, y(live[markedNode]), 3.5, 0, 2 * Math.PI);
    pen.fill();
  }
}
