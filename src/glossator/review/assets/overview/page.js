// Renders the overview of each type.

const UNNAMED_MEMBERS = ["(constructor)", "(initializer)"];

const renderCode = (text, className = "") => createElement("code", className, escapeInvisible(text));
const renderNote = (text) => createElement("p", "note", escapeInvisible(text));

/** Returns the nodes of `text`, in which backticks mark code. */
function renderText(text) {
  return text.split("`").map((part, index) => (index % 2 ? renderCode(part) : escapeInvisible(part)));
}

function renderNames(names, links = new Map()) {
  const renderName = (name) =>
    links.has(name)
      ? Object.assign(createElement("a", "", renderCode(name)), { href: links.get(name) })
      : renderCode(name);
  return names.flatMap((name, index) => [...(index ? [", "] : []), renderName(name)]);
}

function renderList(items) {
  return createElement("ul", "", ...items.map((nodes) => createElement("li", "", ...nodes)));
}

function renderRow(...cells) {
  return createElement("tr", "", ...cells.map((nodes) => createElement("td", "", ...nodes)));
}

/** Returns a heading and a table, or nothing if there are no `rows`. */
function renderTable(title, headings, rows) {
  const head = createElement("tr", "", ...headings.map((text) => createElement("th", "", text)));
  const parts = [createElement("thead", "", head), createElement("tbody", "", ...rows)];
  const panel = createElement("div", "panel", createElement("table", "", ...parts));
  return rows.length ? [createElement("h3", "", title), panel] : [];
}

function renderField(field, links) {
  const methods = field.changed_by.filter((name) => !UNNAMED_MEMBERS.includes(name));
  return renderRow(
    [renderCode(field.declaration), renderNote(field.summary)],
    methods.length ? renderNames(methods, links) : [renderNote("No method of the file")],
  );
}

function renderEntryPoint(entry, id) {
  const verb = entry.name === UNNAMED_MEMBERS[0] ? "sets " : "changes ";
  const effects = [
    ...(entry.changes.length ? [[verb, ...renderNames(entry.changes)]] : []),
    ...entry.effects.map(renderText),
    ...(entry.result ? [renderText(`result: ${entry.result}`)] : []),
  ];
  const exceptions = entry.throws.map(({ exception, condition }) => [
    renderCode(exception, "exception"),
    ...renderText(` ${condition}`),
  ]);
  const note = [`${entry.visibility}, line ${entry.line}`, entry.summary].filter(Boolean).join(". ");
  const row = renderRow(
    [renderCode(entry.signature), renderNote(note)],
    [renderList(effects)],
    [renderList(exceptions)],
  );
  return Object.assign(row, { id });
}

function renderCalls(type, links) {
  if (!type.calls.length) return [];
  const roles = { entry: "entry point", internal: "private", external: "other type" };
  const legend = Object.entries(roles).map(([role, name]) => createElement("span", role, name));
  return [
    createElement("h3", "toolbar legend", "Calls", ...legend),
    createElement("div", "panel", renderCallGraph(type.calls, links)),
  ];
}

function renderUsers({ users, unanalyzed_file_count: unanalyzedCount }, links) {
  const rows = users.map((user) =>
    renderRow(
      [renderCode(user.name), user.is_subtype ? ", a subtype" : "", renderNote(`${user.path}:${user.line}`)],
      renderNames(user.members, links),
    ),
  );
  const table = renderTable("Used by", ["Type", "Uses"], rows);
  if (unanalyzedCount) {
    const files = formatCount(unanalyzedCount, "more file");
    return [...table, renderNote(`Its name occurs in ${files}, not analyzed.`)];
  }
  return rows.length ? table : [renderNote("No other type of the project names it.")];
}

function renderNarration({ paragraph, walkthroughs }) {
  const description = [
    createElement("h3", "", "Description (written by the LLM)"),
    createElement("p", "", ...renderText(paragraph)),
  ];
  const rows = walkthroughs.map(({ member, line, steps }) =>
    renderRow(
      [renderCode(member), renderNote(`line ${line}`)],
      [renderList(steps.map((step) => renderText(`${step.line}-${step.end_line}: ${step.text}`)))],
    ),
  );
  const table = renderTable("Long methods (written by the LLM)", ["Method", "Steps"], rows);
  return [paragraph ? description : [], table];
}

function renderType(type, typeIndex) {
  const getEntryId = (index) => `type-${typeIndex}-entry-${index}`;
  // A name links to the first of its overloads.
  const links = new Map(
    type.entry_points.map(({ name }, index) => [name, `#${getEntryId(index)}`]).toReversed(),
  );
  const [description, walkthroughs] = renderNarration(type);
  const sentences = [type.summary, ...type.facts].filter(Boolean);
  const supertypes = type.supertypes.length ? ` : ${type.supertypes.join(", ")}` : "";
  const [kind, suffix] = [`${type.kind} `, escapeInvisible(supertypes)].map((text) =>
    createElement("span", "", text),
  );
  const article = createElement(
    "article",
    "",
    createElement("h2", "", kind, escapeInvisible(type.name), suffix),
    renderNote(`${type.path}, lines ${type.line}-${type.end_line}`),
    ...sentences.map((text) => createElement("p", "", ...renderText(`${text[0].toUpperCase()}${text.slice(1)}.`))),
    ...description,
    ...renderTable("State", ["Field", "Changed by"], type.fields.map((field) => renderField(field, links))),
    ...(type.constants.length ? [createElement("p", "", "Constants: ", ...renderNames(type.constants))] : []),
    ...renderCalls(type, links),
    ...renderTable(
      "Entry points",
      ["Member", "Effects and result", "Throws"],
      type.entry_points.map((entry, index) => renderEntryPoint(entry, getEntryId(index))),
    ),
    ...renderUsers(type, links),
    ...walkthroughs,
  );
  return Object.assign(article, { id: `type-${typeIndex}` });
}

const types = readDataBlocks("type");
for (const [index, type] of types.entries()) {
  ui.types.append(renderType(type, index));
  const link = createElement("a", "", escapeInvisible(type.name));
  ui.typeLinks.append(Object.assign(link, { href: `#type-${index}` }));
}
ui.typeLinks.hidden = types.length < 2;
ui.emptyMessage.hidden = types.length > 0;
showPage();
