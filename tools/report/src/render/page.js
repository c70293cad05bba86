// A click on a column's title sorts by it; numbers start with the largest.
const collator = new Intl.Collator(undefined, { numeric: true });
for (const title of document.querySelectorAll("th")) {
  title.addEventListener("click", () => {
    const numeric = title.classList.contains("number");
    const descending = title.ariaSort ? title.ariaSort === "ascending" : numeric;
    for (const other of title.parentElement.cells) other.ariaSort = null;
    title.ariaSort = descending ? "descending" : "ascending";

    const body = title.closest("table").tBodies[0];
    const rows = Array.from(body.rows, (row) => {
      const cell = row.cells[title.cellIndex];
      return { row, key: numeric ? Number(cell.dataset.value ?? -1) : cell.textContent };
    });
    const compare = numeric ? (a, b) => a - b : collator.compare;
    rows.sort((a, b) => (descending ? compare(b.key, a.key) : compare(a.key, b.key)));
    body.replaceChildren();
    for (const { row } of rows) body.append(row);
  });
}
