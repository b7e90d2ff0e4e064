const collator = new Intl.Collator("en", { numeric: true });

/** Return the cell's leading number, or its text; null if it has neither. */
function getSortKey(cell, isNumeric) {
  const text = cell.textContent.trim();
  if (!isNumeric) return text || null;
  const number = parseFloat(text.replace("−", "-").replace(/[<,]/g, ""));
  return Number.isNaN(number) ? null : number;
}

/** Sort by the column of `heading`, reversing on each call. Empty cells come last. */
function sortRows(table, heading) {
  const isNumeric = heading.classList.contains("number");
  const isDescending = heading.ariaSort ? heading.ariaSort === "ascending" : isNumeric;
  for (const cell of heading.parentElement.cells) cell.ariaSort = null;
  heading.ariaSort = isDescending ? "descending" : "ascending";
  const entries = [...table.tBodies[0].rows].map((row) => ({
    row,
    key: getSortKey(row.cells[heading.cellIndex], isNumeric),
  }));
  entries.sort(({ key: a }, { key: b }) => {
    if (a === null || b === null) return (a === null) - (b === null);
    return (isDescending ? -1 : 1) * (isNumeric ? a - b : collator.compare(a, b));
  });
  table.tBodies[0].append(...entries.map(({ row }) => row));
}

// On a narrow screen, a table that overflows is stacked: each row becomes a list of labelled cells.
const narrowScreen = matchMedia("screen and (max-width: 40rem)");
const overflowObserver = new ResizeObserver((entries) => {
  for (const { target } of entries) {
    const container = target.nextElementSibling;
    container.classList.remove("stacked");
    const overflows = container.scrollWidth > container.clientWidth;
    container.classList.toggle("stacked", narrowScreen.matches && overflows);
  }
});

for (const table of document.querySelectorAll(".table > table")) {
  const headings = [...table.tHead.rows[0].cells];
  for (const heading of headings) heading.addEventListener("click", () => sortRows(table, heading));
  for (const cell of table.querySelectorAll("td")) {
    cell.dataset.label = headings[cell.cellIndex].textContent;
  }
  // The observed element has no height, so stacking a table does not trigger the observer again.
  const sensor = document.createElement("div");
  table.parentElement.before(sensor);
  overflowObserver.observe(sensor);
}

function openLinkedDetails(hash) {
  document.getElementById(hash.slice(1))?.closest("details")?.setAttribute("open", "");
}

document.addEventListener("click", ({ target }) => target.hash && openLinkedDetails(target.hash));
openLinkedDetails(location.hash);
