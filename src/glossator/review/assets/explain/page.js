// Renders each comment in its code, and the attention heat map of its summary.

/** A longer input wraps to another table, so that no weight is scrolled out of view. */
const MAX_COLUMNS = 64;

const formatPercent = (weight) => `${(100 * weight).toFixed(1)}%`;

function renderHeatMap({ source, output, weights }, maxWeight, start) {
  const inputs = source.slice(start, start + MAX_COLUMNS).map(escapeInvisible);
  const renderHeading = (scope, content) =>
    Object.assign(createElement("th", "", content), { scope });
  const rows = output.map(escapeInvisible).map((token, row) => {
    const cells = inputs.map((input, column) => {
      const [cell, weight] = [createElement("td", ""), weights[row][start + column]];
      cell.title = `${token} \u2190 ${input}: ${formatPercent(weight)}`;
      cell.style.setProperty("--intensity", formatPercent(weight / maxWeight));
      return cell;
    });
    return createElement("tr", "", renderHeading("row", token), ...cells);
  });
  const headings = inputs.map((input) => renderHeading("col", createElement("span", "", input)));
  const head = createElement(
    "thead",
    "",
    createElement("tr", "", createElement("td", ""), ...headings),
  );
  return createElement("table", "heatmap", head, createElement("tbody", "", ...rows));
}

function renderAttention(explanation) {
  if (!explanation.isGenerated) {
    return [
      createElement(
        "p",
        "note",
        "The model did not generate this summary, so there are no attention weights.",
      ),
    ];
  }
  const maxWeight = Math.max(0, ...explanation.weights.map((row) => Math.max(...row)));
  if (!maxWeight) return [createElement("p", "note", "This model has no attention weights.")];
  const starts = [...explanation.source.keys()].filter((index) => index % MAX_COLUMNS === 0);
  const caption =
    "Each row is a token of the summary, and each column a token of the model's input.";
  return [
    createElement(
      "p",
      "toolbar note",
      createElement("span", "", caption),
      "0%",
      createElement("span", "color-scale"),
      formatPercent(maxWeight),
    ),
    createElement(
      "div",
      "panel",
      ...starts.map((start) => renderHeatMap(explanation, maxWeight, start)),
    ),
  ];
}

function renderCommentedCode({ code, text, line }) {
  const rowIndex = code.findIndex((row) => row[0] === line);
  const indent = code[rowIndex][1]
    .map((run) => run.slice(1))
    .join("")
    .match(/^[ \t]*/)[0];
  const comment = text ? text.split("\index").map((content) => ["", [`i${indent}${content}`]]) : [];
  const block = renderListing(code.toSpliced(rowIndex, 0, ...comment));
  block.querySelector(".u")?.before(createElement("mark", "truncation", "model input truncated"));
  return block;
}

function renderExplanation(explanation) {
  const legend = Object.entries({ described: "snippet", context: "context" })
    .filter(([role]) => explanation.code.some((row) => row[2] === role))
    .map(([role, name]) => createElement("span", role, name));
  return createElement(
    "article",
    "",
    createElement("h2", "", escapeInvisible(explanation.title)),
    ...explanation.remarks.map((remark) => createElement("p", "", escapeInvisible(remark))),
    createElement("h3", "toolbar legend", "Code", ...legend),
    renderCommentedCode(explanation),
    createElement("h3", "", "Attention"),
    ...renderAttention(explanation),
  );
}

const explanations = readDataBlocks("explanation");
for (const explanation of explanations) ui.explanations.append(renderExplanation(explanation));
ui.emptyMessage.hidden = explanations.length > 0;
showPage();
