// Renders the scores and plots of the selected group of items, and the examples.

const [report] = readDataBlocks("report");

/** The first row contains the column headings; each other row starts with its row heading. */
function renderTable([headings, ...rows]) {
  const renderHeading = (scope, text) =>
    Object.assign(createElement("th", "", escapeInvisible(text)), { scope });
  const renderRow = ([name, ...cells], index) => {
    const data = cells.map((text) => createElement("td", "", escapeInvisible(text)));
    const heading = renderHeading("row", name === rows[index - 1]?.[0] ? "" : name);
    return createElement("tr", "", heading, ...data);
  };
  const head = createElement("tr", "", ...headings.map((text) => renderHeading("col", text)));
  return createElement(
    "table",
    "",
    createElement("thead", "", head),
    createElement("tbody", "", ...rows.map(renderRow)),
  );
}

function renderGroup() {
  const group = report.groups[ui.group.selectedIndex];
  const axes = ["code", "comment"].filter((axis) => group[axis].length);
  const plots = Object.keys(report.signatures).flatMap((metric) =>
    axes.map((axis) =>
      renderPlot(`${metric} by ${axis} length`, report.systems, metric, group[axis]),
    ),
  );
  ui.scores.replaceChildren(renderTable(group.cells));
  ui.plots.replaceChildren(...plots);
}

function renderExample({ title, location, code, cells }) {
  const parts = [
    ...(code.length ? [renderListing(code)] : []),
    createElement("div", "panel", renderTable(cells)),
  ];
  const heading = createElement(
    "h3",
    "",
    title,
    createElement("span", "note", escapeInvisible(location)),
  );
  return createElement("article", "", heading, createElement("div", "columns", ...parts));
}

for (const { name, items } of report.groups) {
  ui.group.append(createElement("option", "", `${name} (${items.toLocaleString("en")})`));
}
for (const [metric, signature] of Object.entries(report.signatures)) {
  ui.signatures.append(createElement("p", "", `${metric}: ${signature}`));
}
for (const example of report.examples) ui.examples.append(renderExample(example));
ui.overlap.textContent = report.overlap;
ui.legend.append(...report.systems.map(renderLegendEntry));
ui.examplesNote.textContent = `${formatCount(report.examples.length, "item")}, sampled at random.`;
ui.examplesTitle.hidden = ui.examplesNote.hidden = !report.examples.length;
ui.group.addEventListener("input", renderGroup);
renderGroup();
showPage();
