"use strict";

// Digits in text compare as numbers, so that p2 comes before p10.
const collator = new Intl.Collator("en", { numeric: true });

// Blank cells go last in either direction, and ties keep their order.
function sortBy(heading) {
  const descending = heading.getAttribute("aria-sort") === "ascending";
  for (const other of heading.parentNode.cells) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", descending ? "descending" : "ascending");

  const isNumeric = heading.classList.contains("number");
  const body = heading.closest("table").tBodies[0];
  const items = Array.from(body.rows, (row) => {
    const cell = row.cells[heading.cellIndex];
    return { row, text: cell.textContent, value: Number(cell.dataset.value) };
  });
  items.sort((a, b) => {
    if (!a.text || !b.text) return !a.text - !b.text;
    const order = isNumeric ? a.value - b.value : collator.compare(a.text, b.text);
    return descending ? -order : order;
  });
  body.replaceChildren();
  for (const { row } of items) body.append(row);
}

function addFilter(table) {
  const input = document.createElement("input");
  input.type = "search";
  input.placeholder = input.ariaLabel = "Keep the rows with all these words";
  input.addEventListener("input", () => {
    const words = input.value.toLowerCase().split(/\s+/);
    for (const row of table.tBodies[0].rows) {
      const text = Array.from(row.cells, (cell) => cell.textContent).join(" ").toLowerCase();
      row.hidden = !words.every((word) => text.includes(word));
    }
  });
  table.parentNode.before(input);
}

for (const heading of document.querySelectorAll("th")) {
  heading.addEventListener("click", () => sortBy(heading));
}
for (const table of document.querySelectorAll("table")) {
  if (table.rows.length > 20) addFilter(table);
}
for (const box of document.querySelectorAll(".legend input")) {
  box.addEventListener("change", () => {
    for (const mark of document.querySelectorAll(`.case [data-series="${box.value}"]`)) {
      mark.style.display = box.checked ? "" : "none";
    }
  });
}
