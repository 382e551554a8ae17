const plain = (text) => text.normalize("NFKD").toLowerCase().replace(/[^a-z0-9 |]/g, "");

for (const search of document.querySelectorAll("[data-searches]")) {
  const list = document.getElementById(search.dataset.searches), input = search.querySelector("input");
  const rows = [...list.querySelectorAll("[data-names]")], folded = list.hidden;
  const names = (row) => plain(row.dataset.names).split("|");
  search.hidden = false;
  input.addEventListener("input", () => {
    const sought = plain(input.value).trim();
    for (const row of rows) row.hidden = !names(row).some((name) => ` ${name}`.includes(` ${sought}`));
    list.hidden = folded && !sought;
    search.querySelector("output").value = rows.every((row) => row.hidden) ? "No country has that name." : "";
  });
  input.addEventListener("keydown", (event) => {
    const sought = plain(input.value).trim(), shown = rows.filter((row) => !row.hidden);
    const best = shown.find((row) => names(row).includes(sought)) ?? shown[0];
    if (event.key === "Enter" && sought) best?.querySelector("a").click();
  });
}

const collator = new Intl.Collator("en", { numeric: true });
for (const table of document.querySelectorAll("table.sorts")) {
  const headings = [...table.tHead.rows[0].cells], body = table.tBodies[0];
  if (body.rows.length < 2) continue;
  headings.forEach((heading, column) => {
    const key = (row) => row.cells[column].dataset.key ?? row.cells[column].textContent.trim();
    const isBlank = (row) => ["", "–"].includes(key(row));
    const value = (row) => Number(key(row).replace("−", "-").replace(/[,%]/g, ""));
    const button = document.createElement("button");
    button.append(...heading.childNodes);
    heading.append(button);
    button.addEventListener("click", () => {
      const rows = [...body.rows], known = rows.filter((row) => !isBlank(row));
      const numeric = known.every((row) => !Number.isNaN(value(row)));
      const before = heading.getAttribute("aria-sort"), down = before ? before === "ascending" : numeric;
      const compare = (a, b) => (numeric ? value(a) - value(b) : collator.compare(key(a), key(b)));
      known.sort((a, b) => (down ? compare(b, a) : compare(a, b)));
      body.append(...known, ...rows.filter(isBlank));
      for (const other of headings) other.removeAttribute("aria-sort");
      heading.setAttribute("aria-sort", down ? "descending" : "ascending");
    });
  });
  table.classList.add("sortable");
}
