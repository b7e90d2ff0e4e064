const FIELD_COUNT = 4; // accuracy, low, high, n
const MAX_ANNOTATED_LABELS = 24; // With more, a cell is too small for its number.
const ARROW_OFFSETS = {
  ArrowUp: [-1, 0],
  ArrowDown: [1, 0],
  ArrowLeft: [0, -1],
  ArrowRight: [0, 1],
};

const formatPercent = (value) => value.toFixed(1);

function formatDifference(value) {
  const magnitude = formatPercent(Math.abs(value));
  return magnitude === "0.0" ? magnitude : `${value > 0 ? "+" : "−"}${magnitude}`;
}

function decodeFloats(base64) {
  return new Float32Array(Uint8Array.from(atob(base64), (byte) => byte.charCodeAt(0)).buffer);
}

function interpolateColor(stops, fraction) {
  const position = Math.min(Math.max(fraction, 0), 1) * (stops.length - 1);
  const index = Math.min(Math.floor(position), stops.length - 2);
  const [start, end] = [stops[index], stops[index + 1]].map((hex) =>
    hex.match(/\w\w/g).map((channel) => parseInt(channel, 16)),
  );
  return start.map((value, channel) => Math.round(value + (end[channel] - value) * (position - index)));
}

const getCoordinates = (cell) => [cell.parentElement.sectionRowIndex, cell.cellIndex - 1];

class GridViewer {
  constructor(element) {
    this.data = JSON.parse(element.querySelector("script").textContent);
    for (const view of Object.values(this.data.views)) view.cells = view.cells.map(decodeFloats);
    this.form = element.querySelector("form");
    this.table = element.querySelector("table");
    this.readout = element.querySelector(".readout");
    this.form.addEventListener("change", ({ target }) => {
      if (target.name === "by") this.createCells();
      this.paintCells();
    });
    this.table.addEventListener("mouseover", ({ target }) => this.showCell(target));
    this.table.addEventListener("focusin", ({ target }) => this.showCell(target));
    this.table.addEventListener("keydown", (event) => this.moveFocus(event));
    this.createCells();
    this.paintCells();
  }

  get view() {
    return this.data.views[this.form.elements.by.value];
  }

  /** The index of the selected run, then that of the subtracted run if there is one. */
  get runIndices() {
    const { run, subtract } = this.form.elements;
    return [run.value, subtract.value].filter(Boolean).map(Number);
  }

  /** Return the cell's fields in percent. An undefined field is NaN. */
  getScore(runIndex, cellIndex) {
    const [accuracy, low, high, n] = this.view.cells[runIndex].subarray(FIELD_COUNT * cellIndex);
    return { accuracy: 100 * accuracy, low: 100 * low, high: 100 * high, n };
  }

  getValue(runIndices, cellIndex) {
    const [first, second = 0] = runIndices.map((index) => this.getScore(index, cellIndex).accuracy);
    return first - second;
  }

  appendHeading(row, index, scope) {
    const heading = row.appendChild(document.createElement("th"));
    Object.assign(heading, { scope, title: this.view.names[index] });
    heading.appendChild(document.createElement("span")).textContent = this.view.labels[index];
  }

  createCells() {
    const { labels } = this.view;
    this.table.replaceChildren();
    this.table.classList.toggle("dense", labels.length > MAX_ANNOTATED_LABELS);
    this.table.classList.toggle("rotated", labels.length > 6 && labels.some((label) => label.length > 5));
    this.table.style.setProperty("--column-count", labels.length);
    const header = this.table.createTHead().insertRow();
    header.appendChild(document.createElement("th"));
    const body = this.table.createTBody();
    labels.forEach((_, index) => {
      this.appendHeading(header, index, "col");
      const row = body.insertRow();
      this.appendHeading(row, index, "row");
      labels.forEach(() => (row.insertCell().tabIndex = -1));
    });
    this.table.querySelector("td").tabIndex = 0;
  }

  paintCells() {
    const { runIndices } = this;
    const cells = [...this.table.querySelectorAll("td")];
    const values = cells.map((_, index) => this.getValue(runIndices, index));
    const limit = values.reduce((maximum, value) => Math.max(maximum, Math.abs(value) || 0), 0);
    const [stops, format, [minimum, maximum]] =
      runIndices.length > 1
        ? [this.data.colors.difference, formatDifference, [-limit, limit]]
        : [this.data.colors.accuracy, formatPercent, this.data.range];
    const isAnnotated = !this.table.classList.contains("dense");
    cells.forEach((cell, index) => {
      const value = values[index];
      cell.textContent = isAnnotated && !Number.isNaN(value) ? format(value) : "";
      cell.style.cssText = "";
      if (Number.isNaN(value)) return;
      const fraction = maximum > minimum ? (value - minimum) / (maximum - minimum) : 0.5;
      const [red, green, blue] = interpolateColor(stops, fraction);
      cell.style.background = `rgb(${red} ${green} ${blue})`;
      cell.style.color = 0.3 * red + 0.59 * green + 0.11 * blue < 125 ? "white" : "black";
    });
    const [minimumLabel, bar, maximumLabel] = this.form.querySelector(".color-scale").children;
    [minimumLabel.textContent, maximumLabel.textContent] = [format(minimum), format(maximum)];
    bar.style.background = `linear-gradient(to right, ${stops})`;
    this.readout.textContent = "Point at a cell, or use the arrow keys, for its interval and size.";
  }

  describeScore(runIndex, cellIndex) {
    const { accuracy, low, high, n } = this.getScore(runIndex, cellIndex);
    const run = this.data.runs[runIndex];
    if (Number.isNaN(accuracy)) return `${run}: no score`;
    const interval = Number.isNaN(low + high) ? "" : ` (${formatPercent(low)} to ${formatPercent(high)})`;
    const size = Number.isNaN(n) ? "" : `, n = ${n.toLocaleString("en")}`;
    return `${run}: ${formatPercent(accuracy)}%${interval}${size}`;
  }

  showCell(cell) {
    if (!cell.matches("td")) return;
    const { runIndices, view, data } = this;
    const [row, column] = getCoordinates(cell);
    const cellIndex = row * view.names.length + column;
    const value = this.getValue(runIndices, cellIndex);
    let title = `${view.names[row]} ${data.inputs[0]}, ${view.names[column]} ${data.inputs[1]}`;
    if (runIndices.length > 1 && !Number.isNaN(value)) {
      title += `: ${formatDifference(value)} points (not tested)`;
    }
    const scores = runIndices.map((runIndex) => this.describeScore(runIndex, cellIndex));
    this.readout.textContent = [title, ...scores].join("\n");
  }

  moveFocus(event) {
    const offsets = ARROW_OFFSETS[event.key];
    if (!offsets) return;
    event.preventDefault();
    const [row, column] = getCoordinates(event.target).map((index, axis) => index + offsets[axis]);
    this.table.tBodies[0].rows[row]?.querySelectorAll("td")[column]?.focus();
  }
}

for (const element of document.querySelectorAll(".grid-viewer")) new GridViewer(element);
