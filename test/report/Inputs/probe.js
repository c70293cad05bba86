// Uses a page as a reader would, and adds what it saw to the end.
const all = (selector) => Array.from(document.querySelectorAll(selector));
const seen = [
  `title: ${document.title}`,
  `foreign elements: ${all("img, b, link, [src]").length}`,
  `fetched: ${performance.getEntriesByType("resource").length}`,
  `charts drawn: ${all("svg").filter((chart) => chart.getBBox().width > 500).length}`,
  `dead links: ${all("a").filter((link) => !document.querySelector(link.hash)).length}`,
  ...all("h2").map((heading) => `heading: ${heading.textContent}`),
  ...all(".noted").map((line) => `noted: ${line.textContent}`),
];
for (const name of ["Time", "Time", "Calls"]) {
  const title = all("th").find((title) => title.textContent === name);
  if (!title) continue;
  title.querySelector("button").click();
  const rows = title.closest("table").tBodies[0].rows;
  const column = Array.from(rows, (row) => row.cells[title.cellIndex].textContent);
  seen.push(`sorted by ${name}: ${column.join(" | ")}`);
}
const output = document.createElement("pre");
output.id = "probe";
output.textContent = seen.join("\n");
document.body.append(output);
