const collator = new Intl.Collator("en", { numeric: true });

function sortKey(cell) {
  const value = cell.dataset.value;
  if (value === undefined) return cell.textContent;
  return value === "" ? null : Number(value);
}

function sortBy(heading) {
  const direction = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  for (const other of heading.parentElement.cells) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", direction === 1 ? "ascending" : "descending");
  const body = heading.closest("table").tBodies[0];
  const rows = [...body.rows].map((row) => [sortKey(row.cells[heading.cellIndex]), row]);
  rows.sort(([a], [b]) => {
    if (a === null || b === null) return (a === null) - (b === null); // unknown values go last
    return direction * (typeof a === "number" && typeof b === "number" ? a - b : collator.compare(a, b));
  });
  body.append(...rows.map(([, row]) => row));
}

for (const heading of document.querySelectorAll(".sortable thead th")) {
  heading.addEventListener("click", () => sortBy(heading));
}
