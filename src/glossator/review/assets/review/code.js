// Renders a proposal in its code.

function renderSourceLines({ file, line, endLine, first, last }) {
  return Array.from({ length: last - first + 1 }, (_, index) => {
    const lineNumber = first + index;
    const role = line <= lineNumber && lineNumber <= endLine ? "described" : "";
    return renderCodeLine(lineNumber, file.lines[lineNumber], role);
  });
}

function renderCodeBlock(proposal, ...lines) {
  const omittedCount = proposal.endLine - proposal.last;
  if (omittedCount > 0) lines.push(renderOmittedLines(omittedCount));
  return createElement("div", "code", ...lines);
}

/** Renders the findings that a fix repairs, and its old text beside its new text. */
function renderFix({ findings, before, after }) {
  const messages = findings.map((message) => createElement("li", "", escapeInvisible(message)));
  const columns = Object.entries({ Before: before, After: after }).map(([title, rows]) =>
    createElement("div", "completed", createElement("h3", "", title), renderListing(rows)),
  );
  return [createElement("ul", "findings", ...messages), createElement("div", "columns", ...columns)];
}

/** Renders a new comment, or `editor` instead, in its code; a completion as before and after. */
function renderProposal(proposal, text, editor) {
  const { first, layout } = proposal;
  if (proposal.kind === "fix") return renderFix(proposal);
  if (!layout) {
    return [
      createElement("h3", "", "Before"),
      renderCodeBlock(proposal, ...renderSourceLines(proposal)),
      createElement("h3", "", "After"),
      createElement(
        "div",
        "code completed",
        ...proposal.after.map((runs) => renderCodeLine("", runs)),
      ),
    ];
  }
  const comment = indentLines(text, layout).map((line) => renderCodeLine("", [`i${line}`]));
  const lines = renderSourceLines(proposal).flatMap((line, index) => [
    ...(layout.blanks.includes(first + index) ? [renderCodeLine("", ["i"])] : []),
    ...(layout.above === first + index ? (editor ? [editor] : comment) : []),
    line,
  ]);
  return [renderCodeBlock(proposal, ...lines)];
}
