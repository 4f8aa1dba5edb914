"use strict";

function sortable(table, rows) {
  const headings = [...table.tHead.rows[0].cells];
  const collator = new Intl.Collator(undefined, { numeric: true });
  const numberOf = (cell) => Number(cell.dataset.key.replace("inf", "Infinity"));
  headings.forEach((heading, column) => heading.addEventListener("click", () => {
    const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
    headings.forEach((other) => other.removeAttribute("aria-sort"));
    heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    rows.sort((first, second) => {
      const a = first.cells[column], b = second.cells[column];
      if (!("key" in a.dataset)) return sign * collator.compare(a.textContent, b.textContent);
      const x = numberOf(a), y = numberOf(b);
      // Missing values come last in either direction.
      return Number.isNaN(x) - Number.isNaN(y) || sign * ((x > y) - (x < y));
    });
    table.tBodies[0].replaceChildren(...rows);
  }));
}

function filterable(controls, rows) {
  const search = controls.querySelector("input"), menus = [...controls.querySelectorAll("select")];
  const choiceOf = (row, menu) => row.cells[menu.dataset.column].firstChild?.data.trim() ?? "";
  const texts = new Map(rows.map(
    (row) => [row, [...row.cells].map((cell) => cell.textContent).join(" ").toLowerCase()]
  ));
  for (const menu of menus) {
    const choices = [...new Set(rows.map((row) => choiceOf(row, menu)))].sort();
    menu.append(...choices.map((choice) => new Option(choice, choice)));
  }
  controls.addEventListener("input", () => {
    const words = search.value.toLowerCase().split(/\s+/);
    for (const row of rows) {
      row.hidden = words.some((word) => !texts.get(row).includes(word))
        || menus.some((menu) => menu.selectedIndex > 0 && menu.value !== choiceOf(row, menu));
    }
    const shown = rows.filter((row) => !row.hidden).length;
    document.getElementById("shown").textContent =
      shown < rows.length ? `Filtered: ${shown} of ${rows.length} rows shown.` : "";
  });
  controls.hidden = false;
}

const table = document.getElementById("flagged");
if (table) {
  const rows = [...table.tBodies[0].rows];
  sortable(table, rows);
  filterable(document.querySelector(".controls"), rows);
}

addEventListener("beforeprint", () => {
  const folded = document.querySelectorAll("details:not([open])");
  folded.forEach((part) => { part.open = true; });
  addEventListener("afterprint", () => folded.forEach((part) => { part.open = false; }), { once: true });
});
