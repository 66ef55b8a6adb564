// Functions shared by all pages. User content is inserted only as text nodes, never as HTML.

/** The page's elements, by id. */
const ui = Object.fromEntries(
  [...document.querySelectorAll("[id]")].map((node) => [node.id, node]),
);

function readDataBlocks(kind) {
  const blocks = [...document.getElementsByClassName(`${kind}-data`)];
  return blocks.map((block) => JSON.parse(block.textContent));
}

function showPage() {
  ui.loadingMessage.remove();
  ui.app.hidden = false;
}

function createElement(tag, className, ...children) {
  const element = Object.assign(document.createElement(tag), { className });
  element.append(...children);
  return element;
}

function formatCodePoint(char) {
  return `U+${char.codePointAt(0).toString(16).toUpperCase().padStart(4, "0")}`;
}

/** Replaces invisible characters with their code points, so that none can hide or reorder code. */
function escapeInvisible(text) {
  return text.replace(/[^\P{Cc}\t]|[\p{Cf}\p{Zl}\p{Zp}]/gu, (char) => `[${formatCodePoint(char)}]`);
}

function formatCount(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

/** Each of `runs` is a one-letter style code followed by text: i if inserted, d if deleted. */
function renderCodeLine(lineNumber, runs, role = "") {
  const [isAdded, isRemoved] = ["i", "d"].map((style) => runs.some((run) => run[0] === style));
  const gutter = createElement("span", "gutter", isAdded ? "+" : isRemoved ? "\u2212" : lineNumber);
  gutter.setAttribute("aria-hidden", "true");
  const spans = runs.map((run) =>
    createElement({ i: "ins", d: "del" }[run[0]] ?? "span", run[0], escapeInvisible(run.slice(1))),
  );
  const line = createElement("div", `line ${role}`, gutter, createElement("code", "", ...spans));
  line.classList.toggle("added", isAdded);
  line.classList.toggle("removed", isRemoved);
  return line;
}

function renderOmittedLines(count) {
  return createElement("div", "omitted-lines", formatCount(count, "more line"));
}

/** Renders the `rows` of listings.py: each is a line, or a count of omitted lines. */
function renderListing(rows) {
  const lines = rows.map((row) =>
    Array.isArray(row) ? renderCodeLine(...row) : renderOmittedLines(row),
  );
  return createElement("div", "code", ...lines);
}

function downloadFile(name, content, type) {
  const href = URL.createObjectURL(new Blob([content], { type }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
}
